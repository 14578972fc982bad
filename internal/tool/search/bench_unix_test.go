//go:build unix

package search

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cell/dev/celltest"
)

// BenchmarkRg counts matching lines in the Go toolchain's source, taking turns
// with ripgrep so that both meet the same load. The figures are medians, and a
// ratio below 1 means that the tool is ahead.
func BenchmarkRg(b *testing.B) {
	program := celltest.Need(b, "rg")
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	tr := treeAt(b, filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	for _, c := range []struct{ name, pattern string }{
		{"literal", `ErrUnexpectedEOF`},
		{"ignore_case", `(?i)deadline exceeded`},
		{"regex_with_literal", `func \(\w+ \*\w+\) Close\(`},
		{"alternation", `TODO|FIXME|XXX|HACK`},
		{"no_literal", `[A-Z]{4}[0-9]{3}[a-z]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, theirs timings
			for b.Loop() {
				var got string
				var want int
				ours.add(b, syscall.RUSAGE_SELF, func() { got = tr.run("rg", args{"pattern": c.pattern, "count_only": true}) })
				theirs.add(b, syscall.RUSAGE_CHILDREN, func() { want = ripgrepCount(b, program, c.pattern, tr.ws.Dir) })
				if heading, _, _ := strings.Cut(got, "\n"); heading != fmt.Sprint(want, " matches") {
					b.Fatalf("%s, but ripgrep counts %d", heading, want)
				}
			}
			b.ReportMetric(0, "ns/op") // would be the sum of the two
			b.ReportMetric(median(ours.wall), "cell-ms")
			b.ReportMetric(median(theirs.wall), "ripgrep-ms")
			b.ReportMetric(median(ours.wall)/median(theirs.wall), "wall-ratio")
			b.ReportMetric(median(ours.cpu)/median(theirs.cpu), "cpu-ratio")
		})
	}
}

func ripgrepCount(b *testing.B, program, pattern, dir string) (total int) {
	// The tool too obeys a .gitignore outside a repository.
	out, err := exec.Command(program, "--no-config", "--no-require-git", "--count", "--no-filename", pattern, dir).Output()
	if err != nil {
		b.Fatal(err)
	}
	for field := range strings.FieldsSeq(string(out)) {
		n, err := strconv.Atoi(field)
		if err != nil {
			b.Fatal(err)
		}
		total += n
	}
	return total
}

type timings struct{ wall, cpu []time.Duration }

// add times run, whose work is done by this process or by its children.
func (t *timings) add(b *testing.B, who int, run func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	used, start := cpu(), time.Now()
	run()
	t.wall, t.cpu = append(t.wall, time.Since(start)), append(t.cpu, cpu()-used)
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
