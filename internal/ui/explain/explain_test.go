package explain

import (
	"os"
	"strings"
	"testing"
)

func explained(output string) string {
	lines, _ := Failure(output, 10)
	var shown strings.Builder
	for _, l := range lines {
		shown.WriteString(l.Text + "\n")
	}
	return shown.String()
}

// The files are what the tools printed for small broken projects.
func TestRealOutput(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{
		"go-test":     {"Add(2, 2) = 5, want 4", "FAIL: TestAdd", "got -1", "want 1"},
		"go-build":    {`"os" imported and not used`, "undefined: foo"},
		"go-panic":    {"index out of range [3]", "m.go:2"},
		"pytest":      {"assert 5 == 4", "test_a.py:6", "KeyError: 'k'", "2 failed"},
		"python":      {"JSONDecodeError: Expecting", `m.py", line 3`},
		"cargo-build": {"mismatched types", "src/main.rs:2:14", "expected `u8`, found `&str`"},
		"cargo-test":  {"src/lib.rs:2:20", "left: 5", "right: 4"},
		"node":        {"TypeError: Cannot read", "m.js:2"},
		"npm-test":    {"✖ adds", "strictly equal", "5 !== 4", "a.test.js:3"},
		"make":        {"‘y’ undeclared", "return y;", "Error 1"},
	} {
		output, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		noise := strings.Repeat("--- PASS: TestError: x\ntest no_error ... ok\nbuilding error.c\n", 20)
		for _, input := range []string{noise + string(output), string(output) + noise} {
			got := explained(input)
			for _, part := range want {
				if !strings.Contains(got, part) {
					t.Errorf("%s: want %q in:\n%s", name, part, got)
				}
			}
			if strings.Count(got, "\n") > 10 || strings.Contains(got, "PASS") || strings.Contains(got, "warning") {
				t.Errorf("%s: too much in:\n%s", name, got)
			}
		}
		t.Log(name + "\n" + explained(string(output)))
	}
}

func TestOutputThatNamesNoError(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]string{
		"":                                   "",
		"a\r\n\nb":                           "a\nb\n",
		strings.Repeat("x\n", 50) + "Killed": "x\nx\nx\nx\nKilled\n",
	} {
		got := explained(output)
		if got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
