package gitconfig

import (
	"os/exec"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
)

func TestMerge(t *testing.T) {
	const core = "[core]\n\tbare = false\n"
	for _, c := range []struct{ name, base, draft, current, want, refused string }{
		{"a change made meanwhile stays", core, core + "[user]\nname=A", core + "[x]\ny", core + "[x]\ny\n[user]\n\tname = A\n", ""},
		{"an emptied section goes", "[branch \"a\"]\n\tremote = o\n" + core, core, "", core, ""},
		{"BOM and CRLF", "\ufeff[user]\r\nname = A\r\n", "[USER]Name=B", "", "\ufeff[user]\r\n\tname = B\n", ""},
		{"a key beside its header", core, core + "[user]name=A\n[core]pager=x", "", core + "[user]\n\tname = A\n", "core.pager"},
		{"a removal", core, "", "", core, "core.bare"},
		{"a line break in a value", core, core + `[user]name="a\n[core]"`, "", core, "user.name"},
		{"remote helpers", core, core + "[remote \"a\"]url=x://y\n[branch.b]remote=ext::x", "", core, "remote.a.url branch.b.remote"},
		{"forced pushes", core, core + "[remote \"a\"]push=+a\nmirror", "", core, "remote.a.push remote.a.mirror"},
	} {
		if c.current == "" {
			c.current = c.base
		}
		got, refused, err := Merge(c.base, c.draft, c.current)
		if err != nil || got != c.want || strings.Join(refused, " ") != c.refused {
			t.Errorf("%s: got %q, refused %q, %v", c.name, got, refused, err)
		}
	}
	if _, _, err := Merge(core, core+"[open", core); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a broken draft gave %v", err)
	}
}

func TestParseAgreesWithGit(t *testing.T) {
	platform.Need(t, platform.Git)
	const text = "; c\n[A.b] K = \" x\" y # c\r\n[a \"B\\\"c\"]\nk = one \\\n two\\t\\\\\nk=\n[d]e = \"#\" ;\n"
	git := exec.Command("git", "config", "--file", "-", "--list")
	git.Stdin = strings.NewReader(text)
	want, err := git.Output()
	if err != nil {
		t.Fatal(err)
	}
	pieces, err := parse(text)
	var got strings.Builder
	for _, p := range pieces {
		if p.name != "" {
			got.WriteString(p.String() + "=" + p.value + "\n")
		}
	}
	if err != nil || got.String() != string(want) {
		t.Errorf("got %q, %v; git has %q", got.String(), err, want)
	}
}
