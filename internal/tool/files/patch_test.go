package files

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/tool"
)

func (a *agent) planPatch(body string) (*tool.Plan, error) {
	arguments, err := json.Marshal(args{"input": "*** Begin Patch\n" + body + "\n*** End Patch"})
	must(a.tb, err)
	return a.Patch().Plan(arguments)
}

func (a *agent) patch(body string) (string, error) {
	plan, err := a.planPatch(body)
	if err != nil {
		return "", err
	}
	result, err := plan.Run(a.tb.Context(), tool.Runtime{})
	return result.Text, err
}

func (a *agent) patches(body string) string {
	a.tb.Helper()
	text, err := a.patch(body)
	must(a.tb, err)
	return text
}

func (a *agent) hasOnly(names string) {
	a.tb.Helper()
	entries, err := os.ReadDir(a.ws.Dir)
	must(a.tb, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name())
	}
	equal(a.tb, strings.Join(got, " "), names)
}

func TestPatchOfManyFiles(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("f", "\xef\xbb\xbfif a {\r\n\tb\r\n}")
	a.put("gone", "\x00binary")
	a.put("picture", "\x00binary")
	a.put("run", "one\n")
	a.put("whole", "old\n")
	must(t, os.Chmod(a.path("run"), 0o700))
	got := a.patches("*** Update File: f\n if a {\n-    b\n+    c\n*** Update File: f\n }\n+d\n" +
		"*** Delete File: gone\n*** Update File: picture\n*** Move to: d/picture\n" +
		"*** Update File: run\n*** Move to: d/run\n-one\n+two\n*** Add File: d/e/new\n+x\n" +
		"*** Delete File: whole\n*** Add File: whole\n+new")
	contains(t, got, "Edited f: +2 -1 (the context differed", "Deleted gone", "Moved picture to d/picture\n",
		"Moved run to d/run: +1 -1", "Created d/e/new: 1 line", "Rewrote whole")
	a.holds("f", "\xef\xbb\xbfif a {\r\n\tc\r\n}\r\nd")
	a.holds("d/picture", "\x00binary")
	a.holds("d/run", "two\n")
	a.holds("d/e/new", "x\n")
	a.holds("whole", "new\n")
	a.hasOnly("d f whole")
	if info, _ := os.Stat(a.path("d/run")); runtime.GOOS != "windows" && info.Mode() != 0o700 {
		t.Errorf("the moved file has the mode %v", info.Mode())
	}
}

func TestRefusedPatchChangesNothing(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	a := newAgent(t)
	a.put(".env", "KEY=dummy\n")
	a.put("f", "one\n")
	a.put("g", "same\nsame\nother line\n")
	if err := os.Symlink("g", a.path("link")); err != nil {
		t.Skip(err)
	}
	for section, want := range map[string]string{
		"*** Update File: g\n-same":                  "g: chunk 1: it fits at lines 1, 2",
		"*** Update File: g\n-other lines":           "3: other line",
		"*** Update File: .env\n-KEY":                "you have not read it",
		"*** Update File: .env\n*** Move to: x":      "you have not read it",
		"*** Update File: g\n*** Move to: .env":      "a move replaces nothing",
		"*** Update File: g\n*** Move to: f":         "named twice",
		"*** Add File: g\n+x":                        "already exists",
		"*** Add File: dir/\n+x":                     "names a folder",
		"*** Delete File: ./f":                       "named twice",
		"*** Delete File: missing":                   "does not exist",
		"*** Delete File: link":                      "symbolic link",
		"*** Add File: n/m/a\n*** Add File: n/m/a/b": "n/m/a/b", // fails only while it is applied
	} {
		_, err := a.patch("*** Update File: f\n-one\n+two\n" + section)
		contains(t, fmt.Sprint(err), "no file was changed", want)
		a.holds("f", "one\n")
		a.hasOnly(".env f g link")
	}
}

func TestPatchRollsBackWhenAFileChangesMeanwhile(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for _, name := range []string{"a", "b", "c"} {
		a.put(name, "old\n")
	}
	plan, err := a.planPatch("*** Update File: a\n-old\n+new\n*** Update File: b\n*** Move to: d/b\n*** Delete File: c")
	must(t, err)
	_, err = plan.Effects.Changes()
	must(t, err)
	a.put("c", "theirs\n")
	_, err = plan.Run(t.Context(), tool.Runtime{})
	contains(t, fmt.Sprint(err), "no file was changed", "c: the file changed meanwhile")
	a.holds("a", "old\n")
	a.holds("b", "old\n")
	a.holds("c", "theirs\n")
	a.hasOnly("a b c")
}

func TestPatchKeepsTheRecordOfReadsTrue(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("f", lines(9))
	a.ok("read", args{"offset": 6})
	a.patches("*** Update File: f\n*** Move to: g\n-line 1\n+a\n+b\n+c\n@@\n-line 3")
	a.refused("edit", args{"path": "g", "search": "line 6", "content": "x"}, "you have not read line 7")
	a.ok("edit", args{"path": "g", "search": "line 7", "content": "seven"})
	a.ok("edit", args{"path": "g", "search": "b", "content": "B"})
	a.put("f", lines(9))
	a.refused("edit", args{"search": "line 8", "content": "x"}, "you have not read")
}

func TestPatchAndEditsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 1))
		f, words := formats()[seed%uint64(len(formats()))], 0
		word := func() glyph {
			words++
			return join(f.ascii(fmt.Sprint("<", words)), f.glyphs[0], f.ascii(">"))
		}
		rows := make([]row, 1+rng.IntN(12))
		for i := range rows {
			noise := join(f.ascii([]string{"", " ", "\t"}[rng.IntN(3)]), f.glyphs[rng.IntN(len(f.glyphs))])
			rows[i] = row{head: noise, word: word(), ending: f.ascii([]string{"\n", "\r\n"}[rng.IntN(2)])}
		}
		if rng.IntN(2) == 0 {
			rows[len(rows)-1].ending = glyph{}
		}
		chunks, edits := patchAtRandom(rng, rows, word)
		before := f.bom + joinRows(rows).raw
		a.Forget()
		for _, name := range []string{"f", "g"} {
			a.put(name, before)
			a.ok("read", args{"path": name, "encoding": f.encoding})
		}
		for _, edit := range slices.Backward(edits) {
			a.ok("edit", edit)
		}
		_, err := a.patch("*** Update File: g" + chunks)
		if got, want := a.get("g"), a.get("f"); err != nil || got != want || got == before {
			t.Fatalf("seed %d: %q: %v\nfile  %q\npatch %q\nedits %q", seed, chunks, err, before, got, want)
		}
	}
}

// patchAtRandom returns the chunks of a patch, and the edits by number that mean the same.
func patchAtRandom(rng *rand.Rand, rows []row, word func() glyph) (chunks string, edits []args) {
	quote := func(mark string, i int) { chunks += "\n" + mark + rows[i].head.seen + rows[i].word.seen }
	for i := rng.IntN(len(rows)); i < len(rows); i += 1 + rng.IntN(3) {
		chunks += "\n@@"
		removed := rng.IntN(min(3, len(rows)-i) + 1)
		edit := args{"from": i + 1, "to": i + removed}
		switch {
		case removed == 0:
			quote(" ", i)
			edit, i = args{"from": i + 1}.in("insert"), i+1
		case i > 0 && rng.IntN(2) == 0:
			quote(" ", i-1)
		}
		for range removed {
			quote("-", i)
			i++
		}
		var added []string
		for range max(rng.IntN(3), 1-removed) {
			added = append(added, word().seen)
			chunks += "\n+" + added[len(added)-1]
		}
		edit["content"] = strings.Join(added, "\n")
		if len(added) == 0 {
			edit = edit.in("delete")
		}
		if i < len(rows) && rng.IntN(2) == 0 {
			quote(" ", i)
		}
		edits = append(edits, edit)
	}
	return chunks, edits
}
