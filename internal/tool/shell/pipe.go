package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"cell/internal/sys/crash"
)

// pipe copies a command's output for as long as any process holds the other
// end, so that a child left behind neither blocks nor dies of a broken pipe.
type pipe struct {
	file     *os.File
	caughtUp chan struct{}
	closed   chan struct{}
}

func newPipe(ctx context.Context, output io.Writer) (*pipe, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	return readFrom(ctx, r, output), w, nil
}

// readFrom takes over r, which may be a terminal too.
func readFrom(ctx context.Context, r *os.File, output io.Writer) *pipe {
	p := &pipe{file: r, caughtUp: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer crash.Guard(ctx)
		p.copyTo(output)
	}()
	return p
}

func (p *pipe) copyTo(output io.Writer) {
	defer close(p.closed)
	defer p.file.Close()
	if _, err := io.Copy(output, p.file); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = p.file.SetReadDeadline(time.Time{})
		copyBuffered(output, p.file)
		close(p.caughtUp)
		_, _ = io.Copy(output, p.file)
	}
}

// held reports whether a process may still write to it.
func (p *pipe) held() bool {
	select {
	case <-p.closed:
		return false
	default:
		return true
	}
}

// catchUp returns once all that was written before the call has been copied.
// It allows a moment more, for the likes of `> >(tee log)`. Call it only once.
func (p *pipe) catchUp() {
	var giveUp <-chan time.Time
	if p.file.SetReadDeadline(time.Now().Add(lingerTime)) != nil { // Windows has no deadlines on pipes
		giveUp = time.After(lingerTime)
	}
	select {
	case <-p.closed:
	case <-p.caughtUp:
	case <-giveUp:
	}
}
