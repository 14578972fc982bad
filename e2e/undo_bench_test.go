//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"cell/internal/model/llm/llmtest"
)

// addFiles makes the files with these numbers, a hundred to a folder.
func (p project) addFiles(from, to int) {
	for i := from; i < to; i++ {
		p.Write(fmt.Sprintf("d%d/d%d/f%d.txt", i/10_000, i/100%100, i), fmt.Sprintln("file", i))
	}
}

// timeSession runs two commands in a new session, with a model that replies at once. It returns the time
// from cell's start to the first one's result, and from there to the second one's.
func (p project) timeSession() (first, next time.Duration) {
	arrivals := make(chan time.Time, 3)
	script := llmtest.Sequence(runs("date >>stamp.txt"), runs("date -u >>stamp.txt"), llmtest.Say("Done."))
	p.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		arrivals <- time.Now()
		return script(r)
	})
	cmd := p.Command("--yes", "-p", "Go on.")
	start := time.Now()
	p.Launch(cmd).Wait().WantAnswer("Done.")
	<-arrivals
	firstResult := <-arrivals
	return firstResult.Sub(start), (<-arrivals).Sub(firstResult)
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkUndoInALargeWorkspace compares what 100,000 files add to a command with the time of git status.
// It then checks that a workspace of 200,000 is still covered.
func BenchmarkUndoInALargeWorkspace(b *testing.B) {
	const setup = "git init -q; git config gc.auto 0"
	empty, large := newProject(b, setup), newProject(b, setup)
	large.addFiles(0, 100_000)
	large.sh("git add .; git commit -qm first; git status")
	empty.timeSession()
	cold, _ := large.timeSession()
	var status, first, next []time.Duration
	for b.Loop() {
		start := time.Now()
		large.Git("status", "--porcelain")
		status = append(status, time.Since(start))
		emptyFirst, emptyNext := empty.timeSession()
		largeFirst, largeNext := large.timeSession()
		first, next = append(first, largeFirst-emptyFirst), append(next, largeNext-emptyNext)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cold.Seconds()*1000, "first-ever-ms")
	b.ReportMetric(medianMilliseconds(status), "git-status-ms")
	b.ReportMetric(medianMilliseconds(next)/medianMilliseconds(status), "command/status")
	b.ReportMetric(medianMilliseconds(first)/medianMilliseconds(status), "session's-first/status")

	large.addFiles(100_000, 200_000)
	large.Write("change.sh", "echo new >d0/d0/f0.txt; rm d19/d99/f199999.txt")
	large.turn("sh change.sh")
	large.enter("/undo").WantCode(0).WantStdout(undidAll)
	large.WantFile("d0/d0/f0.txt", "file 0\n")
	large.WantFile("d19/d99/f199999.txt", "file 199999\n")
}

// BenchmarkUndoStorage measures the data folder after one headless run in Go's source tree, and after fifty more.
func BenchmarkUndoStorage(b *testing.B) {
	for b.Loop() {
		p := newProject(b, `cp -RL "$(go env GOROOT)/src/." .; chmod -R u+w .`)
		run := func() {
			p.Script(runs("true"), llmtest.Say("Done."))
			p.Run("--yes", "-p", "Go on.").WantAnswer("Done.")
		}
		run()
		first := mebibytesOnDisk(b, p.CellHome)
		for range 50 {
			run()
		}
		b.ReportMetric(first, "first-MiB")
		b.ReportMetric(mebibytesOnDisk(b, p.CellHome)-first, "fifty-more-MiB")
	}
	b.ReportMetric(0, "ns/op")
}

func mebibytesOnDisk(b *testing.B, folder string) float64 {
	var blocks int64
	err := filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			blocks += info.Sys().(*syscall.Stat_t).Blocks
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return float64(blocks) * 512 / (1 << 20)
}
