package shell

import (
	"strings"
	"testing"

	"cell/internal/safety/effect"
)

func TestTheHintIsHonest(t *testing.T) {
	const none = ""
	for e, want := range map[ending]string{
		{line: "touch ~/a", code: 1, stderr: "touch: Read-only file system"}:              "writes outside",
		{line: "git branch -u x", stderr: "error: Device or resource busy"}:               "writes outside",
		{line: "echo >~/a; ls", stderr: "bash: Read-only file system"}:                    "writes outside",
		{line: "cat key 2>&1 | head", stdout: "cat: key: Permission denied"}:              "secrets",
		{line: "npm i 2>&1 | tail", stdout: "npm error code EAI_AGAIN"}:                   "hosts",
		{line: "psql", code: 2, stderr: "Connection refused"}:                             "local ports",
		{line: "sudo ls", code: 1, stderr: `sudo: The "no new privileges" flag is set`}:   "privileges",
		{line: "docker ps", code: 1, stderr: "Cannot connect to the Docker daemon"}:       "sockets",
		{line: "git fetch", code: 128, stderr: "git@x: Permission denied (publickey)."}:   "credentials",
		{line: "mvn -q package", code: 124, timedOut: true}:                               "waits",
		{line: "echo a; sleep 99", code: 124, timedOut: true}:                             none,
		{line: "go vet", code: 1, stderr: "a.go:3: unreachable code"}:                     none,
		{line: "go build", code: 1, stderr: "undefined: filePermissions, FileNotFound"}:   none,
		{line: "python3 a.py", code: 1, stderr: "ModuleNotFoundError: no module named x"}: none,
		{line: "./run.sh", code: 126, stderr: "bash: ./run.sh: Permission denied"}:        none,
		{line: "grep -r EACCES . | head", stdout: "a.c: return EACCES;"}:                  none,
		{line: "git log", stdout: "Retry when the connection refused"}:                    none,
		{line: "false", code: 1}: none,
	} {
		got := jailNote(effect.Jailed, e, nil)
		if !strings.Contains(got, want) || (got == "") != (want == none) {
			t.Errorf("%+v: got %q, want %q", e, got, want)
		}
		if got := jailNote(effect.Unconfined, e, nil); got != "" {
			t.Errorf("%+v: outside the jail, got %q", e, got)
		}
		// In plan mode, and for a child, nothing can leave the jail.
		got = jailNote(effect.Scratch, e, nil)
		if (got == "") != (want == none) || !strings.Contains(got, want) || strings.Contains(got, "unjailed") {
			t.Errorf("%+v: on the layer, got %q", e, got)
		}
		got = jailNote(effect.Scratch, e, []string{"/work"})
		denied := e.cause() == fileLimit
		if (got == "") != (want == none) || strings.Contains(got, "change nothing in /work") != denied {
			t.Errorf("%+v: with no layer, got %q", e, got)
		}
	}
}

func TestTheHintNamesMissingUnixSockets(t *testing.T) {
	for stderr, socket := range map[string]bool{
		"_socket.socket.__init__(self)\nPermissionError: [Errno 1] Operation not permitted\nEOFError": true,
		"Error: listen EPERM: operation not permitted /tmp/tsx-0/1.pipe":                              true,
		"listen unix /tmp/a: socket: operation not permitted":                                         true,
		"error connecting to /tmp/tmux-0/default (Operation not permitted)":                           true,
		"chown: changing ownership of 'a': Operation not permitted":                                   false,
		"touch: cannot touch 'socket.c': Read-only file system":                                       false,
	} {
		for _, missing := range []bool{true, false} {
			got := jailNote(effect.Jailed, ending{line: "a", code: 1, stderr: stderr, noUnixSockets: missing}, nil)
			if strings.Contains(got, "no Unix sockets") != (socket && missing) || !strings.Contains(got, "unjailed") {
				t.Errorf("%q, missing %t: got %q", stderr, missing, got)
			}
		}
	}
}
