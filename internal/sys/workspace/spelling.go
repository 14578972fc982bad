package workspace

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Windows has many spellings of one path. These functions only handle text, so that any system can test them.

// ShellPath returns a word of a command as a path of this system: Git Bash writes C:/Users
// as /c/Users, and the user's temporary folder as /tmp.
func ShellPath(word string) string {
	if runtime.GOOS != "windows" {
		return word
	}
	if word == "/tmp" || strings.HasPrefix(word, "/tmp/") {
		return os.TempDir() + strings.TrimPrefix(word, "/tmp")
	}
	return fromGitBash(word)
}

func fromGitBash(word string) string {
	for _, mount := range []string{"/", "/cygdrive/", "/proc/cygdrive/", "/mnt/"} {
		rest, ok := strings.CutPrefix(word, mount)
		drive, below, _ := strings.Cut(strings.ReplaceAll(rest, `\`, "/"), "/")
		if ok && isDrive(drive+":") {
			return strings.ToUpper(drive) + ":/" + below
		}
	}
	return word
}

func isDrive(name string) bool {
	return len(name) == 2 && name[1] == ':' && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

// HomeVariables returns the variables by which a command can spell the home folder.
func HomeVariables(home string) map[string]string {
	if runtime.GOOS != "windows" {
		return map[string]string{"HOME": home}
	}
	return windowsHomeVariables(home)
}

func windowsHomeVariables(home string) map[string]string {
	vars := map[string]string{"HOME": home, "USERPROFILE": home}
	if len(home) > 2 && isDrive(home[:2]) {
		vars["HOMEDRIVE"], vars["HOMEPATH"] = home[:2], home[2:]
		vars["APPDATA"], vars["LOCALAPPDATA"] = home+`\AppData\Roaming`, home+`\AppData\Local`
	}
	return vars
}

// plainWindowsPath spells a path by its drive or its share, with no device prefix such as \\?\, and not
// through a share of a whole drive of this computer. A path that has no such spelling is refused.
func plainWindowsPath(given, computer string) (string, error) {
	path := strings.ReplaceAll(given, "/", `\`)
	if len(path) >= 4 && slices.Contains([]string{`\\?\`, `\\.\`, `\??\`}, path[:4]) {
		device, rest, _ := strings.Cut(path[4:], `\`)
		switch {
		case isDrive(device):
			return device + `\` + rest, nil
		case !strings.EqualFold(device, "UNC"):
			return "", fmt.Errorf("%s names a device or a volume; give the path by its drive letter", given)
		}
		path = `\\` + rest
	}
	rest, isShare := strings.CutPrefix(path, `\\`)
	if !isShare {
		return given, nil
	}
	host, rest, _ := strings.Cut(rest, `\`)
	share, rest, _ := strings.Cut(rest, `\`)
	host = strings.ToLower(host)
	isLocal := strings.HasPrefix(host, "127.") ||
		slices.Contains([]string{"localhost", "::1", "0--1.ipv6-literal.net", strings.ToLower(computer)}, host)
	if drive := strings.Replace(share, "$", ":", 1); isLocal && isDrive(drive) {
		return drive + `\` + rest, nil
	}
	return path, nil
}
