package team

import (
	"testing"

	"cell/internal/safety/gate/script"
)

func TestChooseModel(t *testing.T) {
	listed := []string{"claude-opus-2", "claude-haiku-2", "claude-haiku-1", "small"}
	for _, c := range []struct {
		wish, usual string
		list        []string
		want        string
	}{
		{"haiku", "claude-opus-1", listed, "claude-haiku-2"},
		{"Opus[1m]", "claude-opus-1", listed, "claude-opus-1"},
		{"sonnet", "claude-opus-1", listed, "claude-opus-1"},
		{"opus", "small", listed, "small"},
		{"small", "big", listed, "small"},
		{"other:small", "big", listed, "big"},
		{"small", "big", nil, "small"},
		{"claude-opus-2", "big", nil, "big"},
	} {
		if got := chooseModel(c.wish, c.usual, func() []string { return c.list }); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRunsOnly(t *testing.T) {
	for line, want := range map[string]bool{
		"git diff": true, "git diff HEAD && make test": true, "timeout 5 make test": true,
		"git difftool": false, "make test all": false, "git diff; ls": false, "git diff $(ls)": false,
		"git diff > a": false, "GIT_EXTERNAL_DIFF=x git diff": false, "sudo make test": false, "git diff '": false,
	} {
		if got := runsOnly(script.Parse(line, t.TempDir(), nil), []string{"git diff:*", "make test"}); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}
