package jail

import (
	"os"
	"strings"
	"unicode"
)

// explain says why a level does not hold here, and how to get it.
func explain(level Level, err error) string {
	return explainBy(level, err, func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // not every kernel has every one
		return strings.TrimSpace(string(value))
	})
}

func explainBy(level Level, err error, sysctl func(name string) string) string {
	if level == Partial {
		return err.Error() + ": the fall-back needs Linux 5.19, with landlock in the kernel's lsm= list"
	}
	for _, kind := range []string{"user", "mnt", "pid", "ipc", "net"} {
		if name := "user.max_" + kind + "_namespaces"; sysctl(name) == "0" {
			return kind + " namespaces are turned off: turn them on with `sudo sysctl -w " + name + "=15000`"
		}
	}
	// The error may have come from the helper, as text.
	text := err.Error()
	refused := strings.Contains(text, "not permitted") || strings.Contains(text, "permission denied")
	switch {
	case strings.Contains(text, "no space left on device") && strings.Contains(text, "fork/exec"):
		return "no more namespaces may be made: raise the limits that `sysctl user` lists, on the host if this is a container"
	case refused && sysctl("kernel.unprivileged_userns_clone") == "0":
		return "user namespaces are for root only: open them with `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
	case refused && sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
		binary, _ := os.Executable() // without it, the remedy is the package
		return "AppArmor restricts user namespaces: " + appArmorRemedy(binary) + ", then start cell again"
	case refused:
		return text + ": namespaces are refused here; a container must allow them in its seccomp and AppArmor " +
			"profiles, and leave /proc unmasked"
	}
	return text + ": the jail needs Linux 5.12 with user namespaces"
}

// appArmorRemedy says how to give a binary a profile like packaging/apparmor-profile.
func appArmorRemedy(binary string) string {
	const packaged, file = "/usr/bin/cell", "/etc/apparmor.d/cell-local"
	// To the shell or to AppArmor, these would be more than part of a path.
	special := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune("'\"`\\*?[]{}^@,", r) }
	if binary == "" || strings.ContainsFunc(binary, special) {
		return "install cell's .deb, which has a profile for " + packaged
	}
	profile := `abi <abi/4.0>, profile cell-local "` + binary + `" flags=(unconfined) { userns, }`
	command := "`echo '" + profile + "' | sudo tee " + file + " && sudo apparmor_parser -r " + file + "`"
	if binary == packaged {
		return "load the profile of cell's .deb with `sudo dpkg-reconfigure cell`, or make one with " + command
	}
	return "install cell's .deb, which has a profile, or make one for this copy with " + command
}
