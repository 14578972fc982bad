package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRg(t *testing.T) {
	t.Parallel()
	const skipped = "; ignored and binary files are skipped unless given as path]"
	tr := newTree(t, files{
		"a.go": "one\nTwo\ntwo two\n", "b/c.PY": "two\nf(x\n", "b/d.txt": "1\nx\n3\nx\n5\n6\n7\nx",
		".gitignore": "out/\n*.log\n", "out/e": "two\n", "f.log": "two\n", ".npmrc": "two\n", "binary": "two\n\x00",
	})
	for _, c := range []struct {
		args args
		want string
	}{
		{args{"pattern": "two"}, "=== a.go ===\n3: two two\n=== b/c.PY ===\n1: two"},
		{args{"pattern": "^two$", "ignore_case": "true", "path": "a.go"}, "=== a.go ===\n2: Two"},
		{args{"pattern": "two", "file_type": "*.py", "context": "junk", "path": nil}, "=== b/c.PY ===\n1: two"},
		{args{"pattern": "^x", "context": "1"}, "=== b/d.txt ===\n1- 1\n2: x\n3- 3\n4: x\n5- 5\n--\n7- 7\n8: x"},
		{args{"pattern": "(?i)two", "count_only": true}, "3 matches\na.go: 2\nb/c.PY: 1"},
		{args{"pattern": "two", "count_only": true, "max_results": 1}, "2 matches\na.go: 1\n" +
			"[cut after 1 of 2 files, all counted in the total; for the rest, narrow path or file_type, " +
			"or raise max_results (at most 500)]"},
		{args{"pattern": "f(x"}, "=== b/c.PY ===\n2: f(x\n" +
			"[the pattern is not a valid regular expression (missing closing )), so it was searched as literal text]"},
		{args{"pattern": "none"}, "no matches\n[searched 5 files" + skipped},
		{args{"pattern": "none", "file_type": "go", "count_only": true}, "0 matches\n[searched 1 .go file" + skipped},
		{
			args{"pattern": `one\nTwo`, "path": "a.go"},
			"no matches\n[each line is searched alone, so a line break never matches]",
		},
		{args{"pattern": "two", "path": "out"}, "=== out/e ===\n1: two"},
		{args{"pattern": "two", "path": "f.log"}, "=== f.log ===\n1: two"},
		{args{"pattern": "two", "path": ".npmrc"}, "=== .npmrc ===\n1: two"},
		{args{"pattern": "two", "path": "binary"}, "=== binary ===\na binary file that matches; its lines are not shown"},
	} {
		tr.gives("rg", c.args, c.want)
	}
}

func TestRgChoosesFiles(t *testing.T) {
	t.Parallel()
	all := files{}
	for _, name := range []string{
		".git/x.yml", ".github/ci.yml", "Makefile", "a.py", "a_test.go", "my notes.txt", "src/b.go", "src/c.tsx", "vendor/d.go",
	} {
		all[name] = "x\n"
	}
	tr := newTree(t, all)
	for _, c := range []struct {
		args args
		want []string
	}{
		{args{"glob": "*.yml"}, []string{".github/ci.yml"}},
		{args{"glob": "*.go, !*_test.go !vendor"}, []string{"src/b.go"}},
		{args{"glob": "*.{py,tsx}"}, []string{"a.py", "src/c.tsx"}},
		{args{"glob": "*.py *.tsx"}, []string{"a.py", "src/c.tsx"}},
		{args{"glob": "my notes.txt"}, []string{"my notes.txt"}},
		{args{"glob": "src/*.go", "path": "src"}, []string{"src/b.go"}},
		{args{"glob": "src/**", "file_type": "golang"}, []string{"src/b.go"}},
		{args{"file_type": "Python,typescript"}, []string{"a.py", "src/c.tsx"}},
		{args{"file_type": "make"}, []string{"Makefile"}},
	} {
		c.args["pattern"], c.args["count_only"] = "x", true
		tr.gives("rg", c.args, fmt.Sprintf("%d matches\n%s: 1", len(c.want), strings.Join(c.want, ": 1\n")))
	}
}

func TestRgReadsFilesAsSaved(t *testing.T) {
	t.Parallel()
	for _, saved := range []string{
		"é\nb\n", "é\nb", "é\r\nb\r\n", "\ufeffé\r\nb",
		"\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		newTree(t, files{"f": saved}).gives("rg", args{"pattern": "^[éb]$"}, "=== f ===\n1: é\n2: b")
	}
	newTree(t, files{"f": "caf\xe9\n"}).gives("rg", args{"pattern": "caf"}, "=== f ===\n1: caf\ufffd")
}

func TestRgSkipsAFileThatTurnsBinary(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{"f": "hit\n" + strings.Repeat("-\n", bufferSize) + "\x00"})
	tr.says("rg", args{"pattern": "hit"}, "no matches")
}

func TestRgLimits(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{
		"f": strings.Repeat("x\n", 600), "exact": "y\ny\n", "wide": strings.Repeat(strings.Repeat("z", 300)+"\n", 600),
	})
	tr.says("rg", args{"pattern": "x"},
		"100: x\n[cut after 100 matches; for the rest, narrow pattern, path or file_type, or raise max_results")
	tr.says("rg", args{"pattern": "x", "max_results": 9999},
		"500: x\n[cut after 500 matches; for the rest, narrow pattern, path or file_type]")
	tr.gives("rg", args{"pattern": "y", "max_results": 2}, "=== exact ===\n1: y\n2: y")
	for _, tr.limit = range []int{40 << 10, 2000} { // every call checks its size
		tr.says("rg", args{"pattern": "z", "max_results": 500}, "[cut after")
		tr.says("rg", args{"pattern": "z", "context": 1000}, "lower context")
	}
}

func TestRgKeepsTheOrderOfTheWalk(t *testing.T) {
	t.Parallel()
	tr := newTree(t, nil)
	var want []string
	for i := range 5 * batchSize {
		name := fmt.Sprintf("%d/%03d", i/50, i)
		// The first batch is the slowest.
		tr.write(name, "hit\n"+strings.Repeat("-\n", 1000*max(0, batchSize-i)))
		want = append(want, "=== "+name+" ===\n1: hit")
	}
	tr.gives("rg", args{"pattern": "hit", "max_results": 500}, strings.Join(want, "\n"))
	for _, n := range []int{1, batchSize - 1, batchSize, batchSize + 1} {
		tr.says("rg", args{"pattern": "hit", "max_results": n}, strings.Join(want[:n], "\n")+"\n[cut after")
	}
}

func TestRgShowsAWindowOfALongLine(t *testing.T) {
	t.Parallel()
	for _, before := range []int{500, bufferSize/3 - 2, bufferSize/3 - 1, bufferSize / 3, bufferSize} {
		for _, after := range []int{0, 500, bufferSize} {
			tr := newTree(t, files{
				"f": strings.Repeat("世", before) + "needle" + strings.Repeat("界", after) + "\r\nnext needle\n",
			})
			rows := strings.Split(tr.run("rg", args{"pattern": "needle界*$"}), "\n")
			if len(rows) != 3 || rows[2] != "2: next needle" {
				t.Fatalf("%d, %d: got %q", before, after, rows)
			}
			row := strings.Split(tr.run("rg", args{"pattern": "needle"}), "\n")[1]
			if !strings.HasPrefix(row, "1: […]世") || !strings.Contains(row, "世needle") ||
				len(row) > maxLine+20 || strings.ContainsRune(row, utf8.RuneError) {
				t.Errorf("%d, %d: got %q", before, after, row)
			}
		}
	}
}

// The files are a few buffers long, so hits and context fall across the joins.
func TestRgContextAgreesWithAPlainSearch(t *testing.T) {
	t.Parallel()
	tr := newTree(t, nil)
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		lines := make([]string, 1+rng.IntN(80))
		for i := range lines {
			lines[i] = []string{"", "a", "b", "c", "hit", strings.Repeat("-", rng.IntN(bufferSize*3/2))}[rng.IntN(6)]
		}
		lines[rng.IntN(len(lines))] = "hit"
		ending, around := []string{"\n", "\r\n"}[rng.IntN(2)], rng.IntN(4)
		tr.write("f", strings.Join(lines, ending)+ending)

		want, last := "=== f ===", -1
		for i, line := range lines {
			if !slices.Contains(lines[max(0, i-around):min(len(lines), i+around+1)], "hit") {
				continue
			}
			if around > 0 && last >= 0 && i > last+1 {
				want += "\n--"
			}
			mark := "-"
			if line == "hit" {
				mark = ":"
			} else if len(line) > maxLine {
				line = line[:maxLine] + "[…]"
			}
			want, last = want+fmt.Sprintf("\n%d%s %s", i+1, mark, line), i
		}
		tr.gives("rg", args{"pattern": "^hit$", "context": around}, want)
	}
}

// endless is a file of one line that never ends. It calls read for each read.
type endless struct{ read func() }

func (e endless) Read(p []byte) (int, error) {
	e.read()
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func scannerFor(ctx context.Context, t *testing.T, pattern string) *scanner {
	q := &query{limit: defaultHits, room: 1000}
	if err := q.compile(pattern, false); err != nil {
		t.Fatal(err)
	}
	s := newScanner(ctx, q)
	s.found.q = q
	return s
}

func TestScanStopsWithinAFile(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reads := 0
	err := scannerFor(ctx, t, "y").read(endless{func() {
		reads++
		if reads == 3 {
			cancel()
		}
	}})
	if err != nil && !errors.Is(err, context.Canceled) || reads != 3 {
		t.Errorf("got %v after %d reads, want 3", err, reads)
	}
}

// Not parallel: it measures the whole process.
func TestScanMemoryIsFlat(t *testing.T) {
	s := scannerFor(t.Context(), t, "xy")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := s.read(io.MultiReader(io.LimitReader(endless{func() {}}, 32<<20), strings.NewReader("y")))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || s.found.count != 1 || used > 1<<20 {
		t.Errorf("a line of 32 MiB: %d hits, %d bytes allocated, error %v", s.found.count, used, err)
	}
}
