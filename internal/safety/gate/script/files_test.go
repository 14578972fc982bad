package script

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
)

func TestFiles(t *testing.T) {
	root := resolve(t.TempDir())
	for name := range strings.FieldsSeq(".git/HEAD data/a data/b data/.hidden x/node_modules/m y/node_modules/m " +
		"y/deep/f home/r.pdf a.txt b.txt") {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("y/deep", filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	// Each path is marked D, S, M or W for its list, and "?" stands for Unsure.
	for _, c := range [][2]string{
		{"ls data; cat a.txt", ""},
		{"rm -rf data", "D:data"},
		{"rm data/* -f", "D:data/a D:data/b"},
		{"rm -rf */node_modules", "D:x/node_modules D:y/node_modules"},
		{"rm 'data/*' none*", "D:data/* D:none*"},
		{"rm {data/*,a.txt}", "D:a.txt D:data/a D:data/b"},
		{"rm -- -f ''", "D:-f"},
		{"rm ~/r.pdf $HOME/s", "D:home/r.pdf D:home/s"},
		{"cd data && sudo unlink a; (cd ../x); rmdir c", "D:data/a D:data/c"},
		{"rm link", "D:link"},
		{"rm -r link/", "D:y/deep"},
		{"rm link/f link/../g link/new/h", "D:y/deep/f D:y/deep/new/h D:y/g"},
		{"sh -c 'rm *.txt'", "D:a.txt D:b.txt"},
		{"rm -rf $x a.txt", "D:a.txt ?"},
		{"ls | xargs rm", "?"},
		{"cd $x && rm a.txt", "?"},
		{"cd x; cd -; rm a.txt", "?"},
		{"(cd $x); rm a.txt", "D:a.txt"},
		{"echo 'open", "?"},
		{"git rm -r data", "D:data"},
		{"git rm --cached a.txt", ""},
		{"git rm 'data/*.c'", "S:data"},
		{"git clean -fdx", "S:."},
		{"git clean -ndx", ""},
		{"git -C y clean -fx -e keep deep", "S:y/deep"},
		{"git -C $x clean -f", "?"},
		{"cd y/deep; git stash -u", "S:."},
		{"git stash push --all -m note -- data", "S:data"},
		{"git stash; git stash show -u", ""},
		{"find data x -name '*.o' -delete", "S:data S:x"},
		{`find -name a -exec rm {} \;`, "S:."},
		{"find . -name rm", ""},
		{"rsync -a --delete x/ link", "S:y/deep"},
		{"rsync -a --delete x/ host:y; rsync x y", ""},
		{"mv data dataset", "M:data M:dataset"},
		{"mv ~/r.pdf .", "M:home/r.pdf M:r.pdf"},
		{"mv -ft link *.txt", "M:a.txt M:b.txt M:y/deep/a.txt M:y/deep/b.txt"},
		{"mv -T data x", "M:data M:x"},
		{"mkdir new && git mv data/ new", "M:data M:new/data"},
		{"mv data old && rm -r old", "D:data D:old M:data M:old"},
		{"mv a.txt $x", "M:a.txt"},
		{"echo >a.txt 2>/dev/null >&2 3>/dev/fd/1 | tee -a b.txt", "W:a.txt W:b.txt"},
		{"truncate -s 0 a.txt; dd if=a.txt of=c", "W:a.txt W:c"},
		{"sed -i.safe s/a/b/ a.txt; sed s/a/b/ b.txt; sed -Ei -e p c", "W:a.txt W:c"},
		{"cp a.txt data; cp a.txt c; cp a.txt /dev/null", "W:c W:data/a.txt"},
	} {
		if strings.Contains(c[0], "link") && !platform.Has(platform.Symlinks) {
			continue
		}
		files := Parse(c[0], root, map[string]string{"HOME": filepath.Join(root, "home")}).Files()
		var got []string
		for i, list := range [][]string{files.Deleted, files.Swept, files.Moved, files.Written} {
			for _, path := range list {
				relative, err := filepath.Rel(root, path)
				if err != nil || path != filepath.Clean(path) {
					t.Errorf("%s: %q is not absolute and clean", c[0], path)
				}
				got = append(got, "DSMW"[i:i+1]+":"+filepath.ToSlash(relative))
			}
		}
		if files.Unsure {
			got = append(got, "?")
		}
		if got := strings.Join(got, " "); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestAPathThroughDevIsNoDevice(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows: there is no /dev folder")
	}
	root := resolve(t.TempDir())
	for _, start := range []string{"cp a ", "echo >", "tee "} {
		line := start + "/dev/.." + root + "/b"
		if got := Parse(line, root, nil).Files().Written; !slices.Equal(got, []string{root + "/b"}) {
			t.Errorf("%s writes %q", line, got)
		}
	}
}
