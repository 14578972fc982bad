package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cell/internal/sys/workspace"
)

func TestAVastSkillHidesNoOther(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	skills := filepath.Join(dir, ".claude", "skills")
	must(os.MkdirAll(filepath.Join(skills, "a", "icons"), 0o700))
	must(os.MkdirAll(filepath.Join(skills, "z"), 0o700))
	for _, name := range []string{"a", "z"} {
		must(os.WriteFile(filepath.Join(skills, name, "SKILL.md"), []byte("---\n---\nx"), 0o600))
	}
	for i := range maxEntries {
		must(os.WriteFile(filepath.Join(skills, "a", "icons", strconv.Itoa(i)), nil, 0o600))
	}
	w, err := workspace.New(workspace.Options{Dir: dir})
	must(err)
	found, problems := FindSkills(w)
	if len(found) != 2 || !strings.Contains(fmt.Sprint(problems), "over 10000 entries") {
		t.Errorf("found %d skills, with %v", len(found), problems)
	}
}
