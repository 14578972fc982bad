package workspace

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// forbidden are the characters that no name holds, apart from control characters.
const forbidden = `<>:"|?*`

// join adds a name to a folder, spelled as it is on disk, so that a file has one path for the
// permission gate and for undo. Windows also opens .env as ".ENV", ".env.", ".env::$DATA" and "ENV~1".
func join(dir, name string) string {
	if strings.Contains(name, ":$") {
		name, _, _ = strings.Cut(name, ":")
	}
	trimmed := strings.TrimRight(name, ". ")
	if trimmed == "" {
		return filepath.Join(dir, name)
	}
	path := filepath.Join(dir, trimmed)
	if strings.ContainsAny(name, forbidden) { // the search would take some as wildcards
		return path
	}
	// The prefix lifts the limit of 260 characters.
	long := `\\?\` + path
	if share, ok := strings.CutPrefix(path, `\\`); ok {
		long = `\\?\UNC\` + share
	}
	sought, err := windows.UTF16PtrFromString(long)
	if err != nil {
		return path
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(sought, &found)
	if err != nil {
		return path // there is no such file yet
	}
	_ = windows.FindClose(search)
	return filepath.Join(dir, windows.UTF16ToString(found.FileName[:]))
}

func plainPath(given string) (string, error) {
	computer, _ := windows.ComputerName() // without it, the other names of this computer still count
	path, err := plainWindowsPath(given, computer)
	if drive := filepath.VolumeName(path); isDrive(drive) {
		path = strings.ToUpper(drive) + path[len(drive):]
	}
	return path, err
}

// checkNames refuses a resolved path that no file can have. Windows would answer with an
// error about syntax, or take what follows a colon as a hidden stream of another file.
func checkNames(given, path string) error {
	for _, r := range path[len(filepath.VolumeName(path)):] {
		switch {
		case r == '*' || r == '?':
			return fmt.Errorf("%s does not exist; path is one file or folder, not a glob", given)
		case r < ' ' || strings.ContainsRune(forbidden, r):
			return fmt.Errorf("%s does not exist, and cannot: Windows allows no %q in a name", given, r)
		}
	}
	return nil
}
