package gitconfig

import (
	"slices"
	"strings"
	"unicode"
)

// allowed reports whether a jailed command may give k these values, or take them away.
func allowed(k key, values []string) bool {
	pattern := k
	if k.subsection != "" {
		pattern.subsection = "*"
	}
	valid := plain
	switch pattern.String() {
	case "user.name", "user.email", "init.defaultbranch", "pull.rebase", "pull.ff", "fetch.prune",
		"push.default", "push.autosetupremote", "branch.autosetupmerge", "branch.autosetuprebase",
		"branch.*.merge", "branch.*.rebase", "branch.*.vscode-merge-base", "branch.*.gh-merge-base",
		"remote.*.fetch", "remote.*.tagopt", "remote.*.prune", "remote.*.gh-resolved", "submodule.*.active":
	case "branch.*.description":
		valid = func(value string) bool { return plain(strings.ReplaceAll(value, "\n", " ")) }
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url",
		"remote.pushdefault", "branch.*.remote", "branch.*.pushremote": // these take a URL as well as a name
		valid = plainURL
	default:
		return false
	}
	return plain(k.subsection) && !slices.ContainsFunc(values, func(value string) bool { return !valid(value) })
}

// plain reports text that cannot open a section or give a key a value, even
// for a reader that starts in the middle of it while the file is being written.
func plain(text string) bool {
	return !strings.ContainsAny(text, "[=") && !strings.ContainsFunc(text, unicode.IsControl)
}

// plainURL reports a path, or a URL of one of git's own transports. For
// NAME::ADDRESS and for any other scheme, git runs the program git-remote-NAME.
func plainURL(url string) bool {
	scheme, address, found := strings.Cut(url, "://")
	if found && !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme) {
		return false
	}
	option := strings.HasPrefix(url, "-") || strings.HasPrefix(address, "-")
	return plain(url) && !option && !strings.Contains(url, "::")
}
