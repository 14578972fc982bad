package walk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Names returns at most so many of the names in one folder, sorted. It leaves none out for being hidden or ignored.
func Names(dir string, most int) ([]string, error) {
	f, err := os.Open(dir + string(filepath.Separator)) // with the separator, a named pipe fails and does not block
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(most)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}
