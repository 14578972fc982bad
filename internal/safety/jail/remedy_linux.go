package jail

import (
	"os"
	"strings"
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
		return err.Error() + ": the fall-back needs Linux 6.2, with landlock in the kernel's lsm= list"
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
		return "AppArmor restricts user namespaces: give cell a profile with the rule `userns,`, or run " +
			"`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
	case refused:
		return text + ": namespaces are refused here; a container must allow them in its seccomp and AppArmor " +
			"profiles, and leave /proc unmasked"
	}
	return text + ": the jail needs Linux 5.12 with user namespaces"
}
