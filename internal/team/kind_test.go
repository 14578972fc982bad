package team

import (
	"testing"

	"cell/internal/safety/gate/script"
)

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
