package search

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkRg counts matching lines in the Go toolchain's source, as
// `rg -c PATTERN $(go env GOROOT)/src` does.
func BenchmarkRg(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	tr := treeAt(b, filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	for _, c := range [][2]string{
		{"literal", `ErrUnexpectedEOF`},
		{"ignore_case", `(?i)deadline exceeded`},
		{"regex_with_literal", `func \(\w+ \*\w+\) Close\(`},
		{"alternation", `TODO|FIXME|XXX|HACK`},
		{"no_literal", `[A-Z]{4}[0-9]{3}[a-z]`},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				tr.run("rg", args{"pattern": c[1], "count_only": true})
			}
		})
	}
}
