package files

import (
	"fmt"
	"strings"
	"testing"
)

func TestLs(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for _, name := range []string{"b.txt", "C.txt", "a.txt", "zoo/x", "Mid/x", ".hidden"} {
		a.put(name, "12345")
	}
	const all = ".: 6 items, page 1 of 1\n[dir ] Mid\n[dir ] zoo\n[file] .hidden  5 bytes\n" +
		"[file] a.txt  5 bytes\n[file] b.txt  5 bytes\n[file] C.txt  5 bytes"
	equal(t, a.ok("ls", args{}), all)
	equal(t, a.ok("ls", args{"path": nil, "page": "junk", "page_size": -1}), all)
	equal(t, a.ok("ls", args{"page": "2", "page_size": "2"}),
		".: 6 items, page 2 of 3\n[file] .hidden  5 bytes\n[file] a.txt  5 bytes\n[continue with page_size=2 page=3]")
	equal(t, a.ok("ls", args{"path": "zoo/x"}), "[file] zoo/x  5 bytes")
	a.refused("ls", args{"page": 2}, "no page 2", "1 page")
	a.refused("ls", args{"path": "zo"}, "did you mean zoo?")
}

func crowded(tb testing.TB, files int) *agent {
	a := newAgent(tb)
	for i := range files {
		a.put(fmt.Sprintf("file%05d", i), "")
	}
	return a
}

func TestLsPagesReachEveryName(t *testing.T) {
	t.Parallel()
	a := crowded(t, 501)
	contains(t, a.ok("ls", args{"page_size": 9999}), "501 items, page 1 of 2", "page_size=500 page=2")

	a.limit = 2000
	var all strings.Builder
	for page, size := 1, 500; ; {
		out := a.ok("ls", args{"page": page, "page_size": size})
		all.WriteString(out)
		_, next, more := strings.Cut(out, "continue with ")
		if !more {
			break
		}
		_, err := fmt.Sscanf(next, "page_size=%d page=%d", &size, &page)
		must(t, err)
	}
	for i := range 501 {
		contains(t, all.String(), fmt.Sprintf("file%05d", i))
	}
}

func BenchmarkLs(b *testing.B) {
	for _, files := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			a := crowded(b, files)
			b.ReportAllocs()
			for b.Loop() {
				a.ok("ls", args{})
			}
		})
	}
}
