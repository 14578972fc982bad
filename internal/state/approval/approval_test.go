package approval

import (
	"errors"
	"slices"
	"testing"
)

func TestVersion1Opens(t *testing.T) {
	t.Parallel()
	got, err := open("testdata", "/home/me/project").Rules()
	if err != nil || !slices.Equal(got, []string{"git commit", "go test"}) {
		t.Errorf("got %q, %v", got, err)
	}
	const hash = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
	for _, c := range []struct {
		workspace, hash string
		want            bool
	}{{"/home/me/project", hash, true}, {"/home/me/project", "changed", false}, {"/home/me/copy", hash, false}} {
		if got, err := open("testdata", c.workspace).ServersApproved(c.hash); got != c.want || err != nil {
			t.Errorf("%+v: got %t, error %v", c, got, err)
		}
	}
}

func TestRulesHoldInOneWorkspace(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	here, there := open(root, "/here"), open(root, "/elsewhere")
	err := errors.Join(here.AddRules("ls", "make"), there.AddRules("npm test"), here.AddRules("ls"), here.RemoveRule("make"))
	if got, _ := here.Rules(); err != nil || !slices.Equal(got, []string{"ls"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
