package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
)

func ownChild(name string, editable ...string) string {
	quoted := []string{}
	for _, path := range editable {
		quoted = append(quoted, fmt.Sprintf("%q", path))
	}
	return fmt.Sprintf(`{"name":%q,"works":"The task of %s.","workspace":"own","editable":[%s]}`,
		name, name, strings.Join(quoted, ","))
}

// ownWorld is a team's world in which cell has one kind of jail.
type ownWorld struct {
	teamWorld
	jailed jailWorld
}

func newOwnTeam(t *testing.T, plan string, s jailSetting) ownWorld {
	t.Helper()
	w := newTeam(t, plan, celltest.OutsideTemp(), celltest.AnyBreaks())
	s.unprivileged = s.unprivileged && os.Geteuid() == 0
	jailed := jailWorld{w.World, s, t}
	jailed.needKernel()
	if s.capped {
		w.Setenv("CELL_JAIL", "landlock")
	}
	return ownWorld{w, jailed}
}

func (w ownWorld) Run(args ...string) celltest.Result {
	w.t.Helper()
	return w.Launch(w.jailed.command(args...)).Wait()
}

// eachView runs a test where views are overlays, and where they are copies, with a jail and without.
func eachView(t *testing.T, plan string, test func(*testing.T, ownWorld)) {
	t.Helper()
	for _, s := range []jailSetting{
		{name: "overlay"}, {name: "unprivileged overlay", unprivileged: true},
		{name: "copy", capped: true, unprivileged: true}, {name: "no jail", capped: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := newOwnTeam(t, plan, s)
			if s.name == "no jail" {
				w.Setenv("CELL_JAIL", "none")
			}
			test(t, w)
		})
	}
}

// meanwhile does something while a role waits for its reply in that round.
func (w teamWorld) meanwhile(role string, round int, do func()) {
	w.hold(role, round, func() bool { do(); return true })
}

func (w teamWorld) wantNoViews() {
	w.t.Helper()
	for _, pattern := range []string{"*/*.view", "output/patches/*"} {
		if left, _ := filepath.Glob(w.SessionFile(w.Session(), pattern)); len(left) > 0 {
			w.t.Errorf("these are left: %q", left)
		}
	}
}

// treeOf describes all that is in a folder, apart from .git.
func treeOf(t *testing.T, root string) string {
	var tree strings.Builder
	err := filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Name() == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.ReadFile(path) // a folder has none
		fmt.Fprintf(&tree, "\n%s %v %q", strings.TrimPrefix(path, root+"/"), info.Mode(), content)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return tree.String()
}
