package workspace

import "testing"

func TestWindowsSpellingsBecomeOne(t *testing.T) {
	const key, refused = `C:\Users\u\.ssh\id`, ""
	for given, want := range map[string]string{
		key: key, `\\?\` + key: key, `\\.\` + key: key, `\??\` + key: key, `//?/C:/Users/u/.ssh/id`: key,
		`\\localhost\C$\Users\u\.ssh\id`: key, `//127.0.0.1/C$/Users/u/.ssh/id`: key, `\\Desk\C$\Users\u\.ssh\id`: key,
		`\\?\unc\LOCALHOST\C$\Users\u\.ssh\id`: key,

		`\\?\C:`: `C:\`, `\\?\UNC\server\share\a`: `\\server\share\a`, `\\server\C$\a`: `\\server\C$\a`, `a/b`: `a/b`,

		`\\?\Volume{1}\Users\u`: refused, `\\?\GLOBALROOT\Device\HarddiskVolume3\a`: refused, `\\.\PhysicalDrive0`: refused,
		`\\?\`: refused,
	} {
		got, err := plainWindowsPath(given, "DESK")
		if got != want || (err != nil) != (want == refused) {
			t.Errorf("%s became %q (%v), want %q", given, got, err, want)
		}
	}
}

func TestGitBashSpellings(t *testing.T) {
	for given, want := range map[string]string{
		"/c/Users/u": "C:/Users/u", `/C\Users`: "C:/Users", "/d": "D:/", "/cygdrive/c/a": "C:/a", "/mnt/c/a": "C:/a",
		"/proc/cygdrive/c/a": "C:/a", "/cd/a": "/cd/a", "c/a": "c/a", "/": "/", "/1/a": "/1/a", "": "",
	} {
		if got := fromGitBash(given); got != want {
			t.Errorf("%s became %q, want %q", given, got, want)
		}
	}
}

func TestWindowsHomeVariables(t *testing.T) {
	const home = `C:\Users\u`
	vars := windowsHomeVariables(home)
	if vars["USERPROFILE"] != home || vars["HOMEDRIVE"]+vars["HOMEPATH"] != home {
		t.Errorf("got %q", vars)
	}
}
