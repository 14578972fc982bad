package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// maxFile is the most bytes that an instructions file or a skill may have.
const maxFile = 128 << 10

// admit resolves a path, and refuses what the read tool would refuse or ask
// about: nobody is there to ask when these files are read.
func admit(w *workspace.Workspace, path string) (real string, err error) {
	real, err = workspace.Real(path)
	if err != nil {
		return "", err
	}
	if what := w.Unreadable(real); what != "" {
		return "", fmt.Errorf("it leads to a protected path (%s)", what)
	}
	if workspace.IsEnvFile(real) {
		return "", errors.New("it leads to a .env file, which may hold secrets")
	}
	return real, nil
}

// readText returns a file's text, with \n for line endings.
func readText(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() { // opening a FIFO would block
		return "", errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", fmt.Errorf("it is larger than %d KiB; move the details to files that it names", maxFile>>10)
	}
	s := text.Decode(data)
	if strings.ContainsRune(s, 0) || !utf8.Valid(data) && strings.ContainsRune(s, utf8.RuneError) {
		return "", errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n"), nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && !errors.Is(err, fs.ErrPermission)
}
