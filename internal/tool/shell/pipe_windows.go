package shell

import (
	"io"
	"os"
	"time"
)

// lingerTime is how long a result waits for others to let go of the output. It
// is longer than on Unix, since it must also cover reading what the pipe holds.
const lingerTime = 200 * time.Millisecond

// copyBuffered follows a deadline, which pipes on Windows never have.
func copyBuffered(io.Writer, *os.File) {}
