package search

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkFind looks for the last file of a tree, at two sizes ten times apart.
func BenchmarkFind(b *testing.B) {
	for _, size := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint("files=", size), func(b *testing.B) {
			tr := newTree(b, files{".gitignore": "*.log\nout/\n", "z/needle.go": ""})
			for i := range size - 1 {
				tr.write(fmt.Sprintf("%d/%d/file%d.go", i/500, i/20, i), "")
			}
			for b.Loop() {
				if got := tr.run("find", args{"pattern": "needle.*"}); !strings.HasPrefix(got, "z/needle.go ") {
					b.Fatal(got)
				}
			}
		})
	}
}
