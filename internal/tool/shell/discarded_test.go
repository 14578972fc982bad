package shell

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

func TestDiscardedNote(t *testing.T) {
	w, err := workspace.New(workspace.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	one := func(name string) []string { return []string{w.Dir + string(filepath.Separator) + name} }
	for want, d := range map[string]proc.Discarded{
		"":                            {ReadOnly: []string{w.Dir}},
		"could not be listed":         {Incomplete: true},
		": made build/ and 3 more]\n": {Made: proc.Paths{First: one("build/"), More: 3}},
		": deleted a; perhaps more]":  {Deleted: proc.Paths{First: one("a")}, Incomplete: true},
		`: changed "a]\nb"]`:          {Changed: proc.Paths{First: one("a]\nb")}},
		": made …xxx":                 {Made: proc.Paths{First: one(strings.Repeat("x", 200))}},
	} {
		got := discardedNote(w, d)
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
