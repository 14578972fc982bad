package jail

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAMissingJailNamesItsRemedy(t *testing.T) {
	for _, c := range []struct {
		level        Level
		errno        syscall.Errno
		sysctl, want string
	}{
		{Full, syscall.ENOSPC, "user.max_user_namespaces=0", "sysctl -w user.max_user_namespaces="},
		{Full, syscall.ENOSPC, "user.max_net_namespaces=0", "sysctl -w user.max_net_namespaces="},
		{Full, syscall.ENOSPC, "", "raise the limits"},
		{Full, syscall.EPERM, "kernel.unprivileged_userns_clone=0", "unprivileged_userns_clone=1"},
		{Full, syscall.EACCES, "kernel.apparmor_restrict_unprivileged_userns=1", "AppArmor restricts"},
		{Full, syscall.EPERM, "", "a container must allow"},
		{Full, syscall.ENOSYS, "kernel.apparmor_restrict_unprivileged_userns=1", "Linux 5.12"},
		{Partial, syscall.ENOSYS, "user.max_user_namespaces=0", "Linux 5.19"},
	} {
		got := explainBy(c.level, &os.PathError{Op: "fork/exec", Path: "cell", Err: c.errno}, func(name string) string {
			return strings.TrimPrefix(c.sysctl, name+"=")
		})
		if !strings.Contains(got, c.want) || strings.Contains(got, "no space") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheAppArmorRemedyNamesTheBinary(t *testing.T) {
	for binary, want := range map[string]string{
		"/home/a b/bin/cell": `profile cell-local "/home/a b/bin/cell" flags=(unconfined) { userns, }' | sudo tee`,
		"/usr/bin/cell":      "dpkg-reconfigure cell",
	} {
		if got := appArmorRemedy(binary); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", binary, got)
		}
	}
	for _, binary := range []string{"", "/it's/cell", `/a"b/cell`, "/a*/cell", "/{a,b}/cell", "/a\nb/cell", `/a\cb/cell`} {
		if got := appArmorRemedy(binary); strings.Contains(got, "sudo") || !strings.Contains(got, ".deb") {
			t.Errorf("%q: got %q", binary, got)
		}
	}
}

func TestOldKernelsKeepTheLayerOnDisk(t *testing.T) {
	for release, want := range map[string]bool{
		"5.15.0-91-generic": true, "6.1.0-18-amd64": true, "6.5.13": true, "6.6.0": false, "6.12.9+deb13": false,
		"7.0": false,
	} {
		if lacksTmpfsAttributes(release) != want {
			t.Errorf("%s: want %t", release, want)
		}
	}
}
