package shell

import (
	"errors"
	"os"
	"path/filepath"

	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

const (
	maxFile    = store.MaxOutputFile
	fullNotice = "\n[output past 64 MiB was not saved]\n"
)

// outputFile is a file in the session's output folder, held to maxFile bytes.
type outputFile struct {
	file *os.File
	size int
	full bool
	err  error // of the write that failed
}

// createOutput makes KIND-N.log. A running background command keeps its file, however quiet it has been.
func (s *Shell) createOutput(kind string) (*outputFile, error) {
	file, err := store.CreateOutput(s.options.Workspace.Output, kind, s.Writing)
	if err != nil {
		return nil, err
	}
	return &outputFile{file: file}, nil
}

func (f *outputFile) add(data []byte) {
	if f.full || f.err != nil {
		return
	}
	if room := maxFile - len(fullNotice) - f.size; len(data) > room {
		data, f.full = []byte(text.Head(string(data), room)+fullNotice), true
	}
	f.size += len(data)
	_, f.err = f.file.Write(data)
}

// path is as a model can give it back.
func (f *outputFile) path() string { return filepath.ToSlash(f.file.Name()) }

func (f *outputFile) close() { f.err = errors.Join(f.err, f.file.Close()) }

// Spill keeps text that is too long to send among the commands' output, and
// returns the file.
func (s *Shell) Spill(text string) (string, error) {
	file, err := s.createOutput("long")
	if err != nil {
		return "", err
	}
	file.add([]byte(text))
	file.close()
	return file.path(), file.err
}
