package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"cell/internal/sys/heap"
	"cell/internal/sys/workspace"
)

// maxEdit is the largest file that is held in memory to be changed.
const maxEdit = 64 << 20

var errTooLarge = errors.New("it is over the limit of 64 MiB for a change; use a command")

// openRegular opens a resolved path, unless it is something that could block.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	if err := stillResolved(path); err != nil {
		return nil, nil, err
	}
	// Merely opening a device or a FIFO can have effects, so look first.
	if _, err := regular(os.Stat(path)); err != nil {
		return nil, nil, err
	}
	f, err := os.OpenFile(path, flag|openFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := regular(f.Stat())
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// stillResolved refuses a path that a link now leads away from the file that the
// gate judged.
func stillResolved(path string) error {
	now, err := workspace.Real(path)
	if err == nil && workspace.Fold(now) != workspace.Fold(path) {
		return errors.New("its path changed to a link meanwhile; read it again")
	}
	return err
}

func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder; give the path of a file, which ls can list")
	case special(info.Mode()) != "":
		return nil, fmt.Errorf("it is a %s, not a regular file", special(info.Mode()))
	}
	return info, nil
}

// special names a file that is a FIFO, a socket or a device.
func special(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeNamedPipe != 0:
		return "FIFO"
	case mode&fs.ModeSocket != 0:
		return "socket"
	case mode&fs.ModeDevice != 0:
		return "device"
	}
	return ""
}

// load reads a whole file that is small enough to change.
func load(path string) ([]byte, fs.FileInfo, error) {
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	data, err := readAll(f, info)
	return data, info, err
}

func readAll(f *os.File, info fs.FileInfo) ([]byte, error) {
	if info.Size() > maxEdit {
		return nil, errTooLarge
	}
	heap.MakeRoom(int(info.Size()))
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, maxEdit+1)); err != nil {
		return nil, err
	}
	if buf.Len() > maxEdit {
		return nil, errTooLarge
	}
	return buf.Bytes(), nil
}

// holds reports whether the rest of a file is data, without loading it.
func holds(f io.Reader, data []byte) (bool, error) {
	block := make([]byte, min(len(data)+1, 256<<10))
	for {
		n, err := f.Read(block)
		rest, same := bytes.CutPrefix(data, block[:n])
		switch {
		case !same:
			return false, nil
		case err == io.EOF:
			return len(rest) == 0, nil
		case err != nil:
			return false, err
		}
		data = rest
	}
}

// writable refuses a read-only file, even to root, whom the kernel would let by.
func writable(info fs.FileInfo) error {
	if info.Mode()&0o222 == 0 {
		return errors.New("the file is read-only")
	}
	return nil
}

// explain puts an error in terms of the path as the model knows it.
func (s *Set) explain(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist%s", s.ws.Show(path), s.suggest(path))
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has more to say
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", s.ws.Show(path), err)
}
