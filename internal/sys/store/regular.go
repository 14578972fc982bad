package store

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrUnfit says that a path is not a regular file, or is one that is too large.
var ErrUnfit = errors.New("not a regular file of the size expected")

// ReadRegular reads a file that someone else may have put there. It opens no
// FIFO or device, which could block, and nothing of more than limit bytes.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > limit:
		return nil, fmt.Errorf("%s: %w", path, ErrUnfit)
	case info.Size() == 0: // as are the files of /proc, some of which block
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
