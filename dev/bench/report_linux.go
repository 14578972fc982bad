package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

const mib = 1 << 20

type report struct {
	options
	rows []row
	soak *soak // nil if left out
}

// A row is one program's medians.
type row struct {
	name, version string
	isCell        bool
	oneShot       time.Duration
	long          sample
}

// A soak is the very long run of cell alone.
type soak struct {
	name string
	sample
	transcript int64
}

func (r report) print(w io.Writer, machine string) {
	const heading = "| | version | one-shot reply | %d rounds of read | round %[1]d | peak memory, %[1]d rounds |\n"
	fmt.Fprintf(w, heading+"|---|---|--:|--:|--:|--:|\n", r.rounds)
	for _, p := range r.rows {
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n",
			p.name, p.version, span(p.oneShot), span(p.long.wall), span(p.long.lastRound), size(p.long.memory))
	}
	fmt.Fprintf(w, "\nMedians of %d one-shot and %d long runs. %s\n", r.runs, r.longRuns, machine)
	s := r.soak
	if s != nil {
		fmt.Fprintf(w, "\n%s, one run of %d rounds: %s, last round %s, transcript %s.\n",
			s.name, r.soakRounds, span(s.wall), span(s.lastRound), size(s.transcript))
	}
	lines := r.targets()
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n| | measure | result | target | |\n|---|---|--:|---|---|\n%s\n", strings.Join(lines, "\n"))
	}
}

// targets returns a table line for each target whose programs were both measured.
func (r report) targets() []string {
	var lines []string
	add := func(name, measure, result, target string, met bool) {
		verdict := "missed"
		if met {
			verdict = "met"
		}
		lines = append(lines, "| "+strings.Join([]string{name, measure, result, target, verdict}, " | ")+" |")
	}
	oneShot := func(p row) float64 { return float64(p.oneShot) }
	long := func(p row) float64 { return float64(p.long.wall) }
	memory := func(p row) float64 { return float64(p.long.memory) }
	for _, t := range []struct {
		measure, peer string
		figure        func(row) float64
		bound         float64
		ceiling       bool // cell over the peer is at most bound; otherwise the peer over cell is at least bound
	}{
		{"one-shot reply, times faster than claude", "claude", oneShot, 20, false},
		{fmt.Sprintf("%d rounds, times faster than pi", r.rounds), "pi", long, 12, false},
		{fmt.Sprintf("%d rounds, times the floor", r.rounds), "floor", long, 2, true},
		{"peak memory, times smaller than claude's", "claude", memory, 5, false},
	} {
		for _, peer := range r.rows {
			for _, cell := range r.rows {
				if peer.name != t.peer || !cell.isCell {
					continue
				}
				ratio := t.figure(cell) / t.figure(peer)
				if t.ceiling {
					add(cell.name, t.measure, fmt.Sprintf("%.2f", ratio), fmt.Sprint("at most ", t.bound), ratio <= t.bound)
				} else {
					add(cell.name, t.measure, fmt.Sprintf("%.2f", 1/ratio), fmt.Sprint("at least ", t.bound),
						t.figure(peer) >= t.bound*t.figure(cell))
				}
			}
		}
	}
	s := r.soak
	if s != nil {
		limit := 4*s.transcript + 25*mib
		add(s.name, fmt.Sprintf("peak memory, %d rounds", r.soakRounds), size(s.memory),
			"at most "+size(limit)+" (4 × transcript + 25 MiB)", s.memory <= limit)
	}
	return lines
}

func span(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func size(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/mib) }

// machine describes the hardware and the tool chains.
func machine() string {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	node, _ := exec.Command("node", "--version").Output() // only the peers need it
	return fmt.Sprintf("%s, %d cores, %.1f GiB; Linux %s; %s; node %s.",
		cmp.Or(procField("/proc/cpuinfo", "model name"), runtime.GOARCH), runtime.NumCPU(),
		float64(procBytes("/proc/meminfo", "MemTotal"))/(1<<30), strings.TrimSpace(string(kernel)),
		runtime.Version(), cmp.Or(strings.TrimSpace(string(node)), "absent"))
}
