package workspace

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// join adds a name to a folder, in the one spelling by which the permission gate knows
// a file. Windows also opens .env as ".env.", ".env::$DATA" and "ENV~1".
func join(dir, name string) string {
	if strings.Contains(name, ":$") {
		name, _, _ = strings.Cut(name, ":")
	}
	trimmed := strings.TrimRight(name, ". ")
	if trimmed != "" {
		name = trimmed
	}
	path := filepath.Join(dir, name)
	if !strings.Contains(name, "~") {
		return path
	}
	short, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return path
	}
	long := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetLongPathName(short, &long[0], windows.MAX_LONG_PATH); err != nil {
		return path // there is no such file yet
	}
	return windows.UTF16ToString(long)
}

func plainPath(path string) (string, error) {
	computer, _ := windows.ComputerName() // without it, the other names of this computer still count
	return plainWindowsPath(path, computer)
}
