package main

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	for _, c := range []struct{ before, word, want string }{
		{"cell", "--sel", "--selftest"},
		{"--yes", "--js", "--json"},
		{"--think", "m", "med max"},
		{"--sandbox", "", "auto plan read-only edit-only full-access"},
		{"--api-style", "a", "anthropic"},
		{"-p", "", ""},
	} {
		script := bash(options()) + `_cell cell "$1" "$2"; printf %s "${COMPREPLY[*]}"`
		got, err := exec.Command("bash", "-c", script, "bash", c.word, c.before).CombinedOutput()
		if err != nil || string(got) != c.want {
			t.Errorf("%s %s: got %q, %v; want %q", c.before, c.word, got, err, c.want)
		}
	}
}

func TestManPageHasFlagsAndCommands(t *testing.T) {
	t.Parallel()
	got := manPage(options())
	for _, want := range []string{`\fB\-p, \-\-prompt\fR \fITEXT\fR`, `provider\(aqs base URL`, `\fB/undo\fR`} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}
