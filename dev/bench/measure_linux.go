package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// measure takes turns between the programs, so that a busy moment falls on all alike.
func measure(o options, programs []program, scratch string) (report, error) {
	debug.SetGCPercent(25) // stay smaller than what is measured; see observe
	m := new(mock)
	server := httptest.NewServer(m)
	defer server.Close()

	r := report{options: o, rows: make([]row, len(programs))}
	work := filepath.Join(scratch, "work")
	if err := writeProject(work, o.rounds); err != nil {
		return r, err
	}
	boxes := make([]box, len(programs))
	for i, p := range programs {
		b := box{p, filepath.Join(scratch, "bin", p.bin), filepath.Join(scratch, p.name), work, server.URL, m}
		if p.npm != "" {
			b.exe = p.installed(o.peers)
		}
		if err := b.setUp(); err != nil {
			return r, err
		}
		version, err := b.reportedVersion()
		if err != nil {
			return r, fmt.Errorf("%s --version: %w", p.name, err)
		}
		boxes[i], r.rows[i] = b, row{name: p.name, version: version, isCell: p.isCell()}
	}
	short, err := interleave(boxes, o.runs, 0)
	if err != nil {
		return r, err
	}
	long, err := interleave(boxes, o.longRuns, o.rounds)
	if err != nil {
		return r, err
	}
	for i := range r.rows {
		r.rows[i].oneShot, r.rows[i].long = short[i].wall, long[i]
	}
	i := slices.IndexFunc(programs, program.isCell)
	if i >= 0 && o.soakRounds > 0 {
		r.soak, err = runSoak(boxes[i], filepath.Join(scratch, "soak"), o.soakRounds)
	}
	return r, err
}

func (b box) reportedVersion() (string, error) {
	if b.name == "floor" {
		return "", nil
	}
	said, err := b.command(context.Background(), "--version").CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	return lines[len(lines)-1], err // warnings come first
}

// interleave returns each box's medians.
func interleave(boxes []box, runs, rounds int) ([]sample, error) {
	samples := make([][]sample, len(boxes))
	for n := range runs {
		log.Printf("%d rounds, run %d of %d", rounds, n+1, runs)
		for i, b := range boxes {
			s, err := b.run(rounds)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(boxes))
	for i, all := range samples {
		medians[i] = sample{
			wall:      median(all, func(s sample) time.Duration { return s.wall }),
			lastRound: median(all, func(s sample) time.Duration { return s.lastRound }),
			memory:    median(all, func(s sample) int64 { return s.memory }),
		}
	}
	return medians, nil
}

func median[T ~int64](samples []sample, figure func(sample) T) T {
	values := make([]T, len(samples))
	for i, s := range samples {
		values[i] = figure(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// runSoak makes one very long run of cell, in a home and a project of its own.
func runSoak(b box, dir string, rounds int) (*soak, error) {
	log.Printf("%d rounds, %s alone", rounds, b.name)
	b.dir, b.work = dir, filepath.Join(dir, "work")
	if err := writeProject(b.work, rounds); err != nil {
		return nil, err
	}
	if err := b.setUp(); err != nil {
		return nil, err
	}
	s, err := b.run(rounds)
	if err != nil {
		return nil, err
	}
	result := &soak{name: b.name, sample: s}
	return result, filepath.Walk(b.home(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() == "messages.jsonl" {
			result.transcript = max(result.transcript, info.Size())
		}
		return err
	})
}

// writeProject makes a git repository of files with 64 lines of 64 bytes.
func writeProject(dir string, files int) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for n := 1; n <= files; n++ {
		var text []byte
		for i := range 64 {
			line := fmt.Sprintf("file %04d line %02d the quick brown fox jumps over the lazy dog", n, i)
			if i == 63 {
				line = marker(n)
			}
			text = fmt.Appendln(text, line+strings.Repeat(".", max(0, 63-len(line))))
		}
		if err := os.WriteFile(filepath.Join(dir, fileName(n)), text, 0o600); err != nil {
			return err
		}
	}
	git := command("sh", "-c",
		"git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm files")
	git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if err := git.Run(); err != nil {
		return fmt.Errorf("committing the files with git: %w", err)
	}
	return nil
}
