package untrusted

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
)

func TestFilterSparesGoSource(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Go)
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	tree := "src"
	if celltest.Race { // under which all of it takes a minute
		tree = "src/net"
	}
	source := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), tree))
	var lines, redacted int
	err = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(source, path)
		text := string(data)
		lines += strings.Count(text, "\n")
		got := Filter(text)
		if got != text {
			before := strings.Split(text, "\n")
			for i, line := range strings.Split(got, "\n") {
				if line != before[i] {
					redacted++
					t.Logf("%s:%d: %.120s", path, i+1, before[i])
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d of %d lines redacted", redacted, lines)
	if redacted*100_000 >= lines {
		t.Error("want fewer than 1 in 100,000")
	}
}
