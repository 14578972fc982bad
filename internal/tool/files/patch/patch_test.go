package patch

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func whole(body string) string { return Begin + "\n" + body + "\n" + end + "\n" }

func applied(text string, edits []Edit) string {
	lines := slices.Collect(strings.Lines(text))
	for _, e := range slices.Backward(edits) {
		lines = slices.Replace(lines, e.After, e.After+e.Removed, e.Added)
	}
	return strings.Join(lines, "")
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"":                                        "must start",
		Begin + "\n*** Add File: a\n+cut":         "must end",
		whole(""):                                 "names no file",
		whole("*** Add File:"):                    "and a path",
		whole("*** Add File: a\nplain"):           "line 3 of the patch",
		whole("*** Delete File: a\n-x"):           "expected",
		whole("*** Update File: a\n x"):           "no line under it",
		whole("*** Update File: a\n@@\nx"):        "must start with a space",
		whole("*** Update File: a\n@@"):           "has no lines",
		whole("*** Update File: a\n*** Move to:"): "new path is missing",
		whole("*** Delete File: a") + whole("*** Delete File: b"): "expected",
	} {
		if _, err := Parse(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", input, err, want)
		}
	}
}

func TestPlace(t *testing.T) {
	t.Parallel()
	const text = "def a():\n  x\n\ndef b():\n  x\n  “y” \n"
	for chunks, want := range map[string]string{
		"@@ def a():\n-  x\n+  z":              "def a():\n  z\n\ndef b():\n  x\n  “y” \n",
		"@@ def b\n-  x":                       "def a():\n  x\n\ndef b():\n  “y” \n",
		"@@ def b():\n def b():\n+  z":         "def a():\n  x\n\ndef b():\n  z\n  x\n  “y” \n",
		"@@ -9,2 +9,1 @@\n-  x\n\n def b():\n": "def a():\n\ndef b():\n  x\n  “y” \n",
		"-def b():\n@@\n-  x":                  "def a():\n  x\n\n  “y” \n",
		"-def b():\n@@\n-def a():":             "  x\n\n  x\n  “y” \n",
		"-\"y\"":                               "def a():\n  x\n\ndef b():\n  x\n",
		"+z\n*** End of File":                  text + "z\n",
		"-  x":                                 "fits at lines 2, 5",
		"@@ def\n-  x":                         "fits at lines 2, 5",
		"@@ def c():\n-  x":                    "no line starts with",
		"@@ def b():\n-def a():":               "not below",
		"-def a():\n*** End of File":           "not the file's last",
		"-def":                                 "not in the file",
		"@@ def a():\n+z":                      "only + lines",
		"-def a():\n+1\n@@\n-def a():\n+2":     "two chunks change line 1",
	} {
		sections, err := Parse(whole("*** Update File: f\n" + chunks))
		if err != nil {
			t.Fatal(err)
		}
		edits, err := Place(text, sections[0].Chunks)
		if err == nil && applied(text, edits) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v; want %q", chunks, applied(text, edits), err, want)
		}
	}
}

// written spells sections out as a patch.
func written(sections []Section) string {
	var lines []string
	for _, s := range sections {
		lines = append(lines, string(s.Operation)+" "+s.Path)
		for line := range strings.Lines(s.Content) {
			lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
		}
		if s.MoveTo != "" {
			lines = append(lines, moveTo+" "+s.MoveTo)
		}
		for _, c := range s.Chunks {
			lines = append(lines, "@@")
			for _, anchor := range c.Anchors {
				lines = append(lines, "@@ "+anchor+" @@")
			}
			for _, line := range c.Lines {
				lines = append(lines, string(line.Mark)+line.Text)
			}
			if c.AtEnd {
				lines = append(lines, endOfFile)
			}
		}
	}
	return whole(strings.Join(lines, "\n"))
}

func FuzzParse(f *testing.F) {
	f.Add(whole("*** Add File: a\n+x\n\n+y\n*** Delete File: b"), "")
	f.Add(whole("*** Update File: a\n*** Move to: b\n@@ a\n@@ b\n c\n-d\n+e\n*** End of File"), "a\nb\nc\nd")
	f.Add("```\n"+whole("*** Update File: a\n-a\n@@ -1 +1 @@\n b\n+c")+"```", "a\n b \n")
	f.Fuzz(func(t *testing.T, input, text string) {
		sections, err := Parse(input)
		if err != nil {
			return
		}
		again, err := Parse(written(sections))
		if !strings.Contains(input, "\r") && (err != nil || !reflect.DeepEqual(again, sections)) {
			t.Fatalf("%+v came back as %+v, %v", sections, again, err)
		}
		if cut, _, _ := strings.Cut(input, "\n"+end); cut != input {
			if _, err := Parse(cut); err == nil {
				t.Fatalf("took %q, which has no end", cut)
			}
		}
		lines := slices.Collect(strings.Lines(text))
		for _, s := range sections {
			edits, _ := Place(text, s.Chunks)
			done := 0
			for _, e := range edits {
				there := strings.Join(lines[e.QuotedAfter:e.QuotedAfter+strings.Count(e.Quoted, "\n")], "")
				same := strings.TrimSuffix(there, "\n") == strings.TrimSuffix(e.Quoted, "\n")
				if e.After < done || e.After+e.Removed > len(lines) || !same && !e.Loose {
					t.Fatalf("%+v is out of place in %q", e, text)
				}
				done = e.After + e.Removed
			}
		}
	})
}
