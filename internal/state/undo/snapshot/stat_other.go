//go:build !linux

package snapshot

import (
	"os"
	"path/filepath"
)

type folder struct{ file *os.File }

func openFolder(path string) (*folder, error) {
	file, err := openFile(path)
	return &folder{file}, err
}

func (f *folder) names(most int) ([]string, error) { return readNames(f.file, most) }

func (f *folder) stat(name string) (Info, error) { return lstat(filepath.Join(f.file.Name(), name)) }

func (f *folder) close() { f.file.Close() }

func lstat(path string) (Info, error) {
	found, err := os.Lstat(path)
	if err != nil {
		return Info{}, err
	}
	info := Info{Mode: found.Mode(), Size: found.Size(), Modified: found.ModTime().UnixNano()}
	info.addSystem(path, found.Sys())
	return info, nil
}
