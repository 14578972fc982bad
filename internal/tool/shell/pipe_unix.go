//go:build unix

package shell

import (
	"io"
	"os"
	"syscall"
	"time"
)

// lingerTime is how long a result waits for others to let go of the output.
const lingerTime = 30 * time.Millisecond

// maxBuffered is the most that a pipe can be made to hold without privilege.
const maxBuffered = 1 << 20

// copyBuffered copies what the pipe holds now, without waiting for more.
func copyBuffered(output io.Writer, pipe *os.File) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		buffer := make([]byte, 64<<10)
		for copied := 0; copied < maxBuffered; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = output.Write(buffer[:n])
			copied += n
		}
	})
}
