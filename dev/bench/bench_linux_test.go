package main

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestMockAdvancesOnlyWhenTheReadCameBack(t *testing.T) {
	t.Parallel()
	m := new(mock)
	m.play(script{"read", "%s", "/w", 2})
	for _, step := range []struct{ body, want string }{
		{`{"messages":["a title, please"]}`, ""},
		{`{"tools":[{}]}`, "/w/f0001.txt"},
		{`{"tools":[{}],"messages":["no such file"]}`, ""},
		{"..." + marker(1) + "...", "/w/f0002.txt"},
		{marker(1), ""},
		{marker(1) + marker(2), ""},
	} {
		got := m.next(iotest.OneByteReader(strings.NewReader(step.body))).args
		if got != step.want {
			t.Errorf("after %s the mock asks for %q, want %q", step.body, got, step.want)
		}
	}
	got := m.play(script{}).steps
	if got != 3 {
		t.Errorf("%d steps, want 3", got)
	}
}

func TestMedian(t *testing.T) {
	t.Parallel()
	samples := []sample{{memory: 90}, {memory: 2}, {memory: 4}, {memory: 8}}
	memory := func(s sample) int64 { return s.memory }
	odd, even := median(samples[:3], memory), median(samples, memory)
	if odd != 4 || even != 6 {
		t.Errorf("medians are %d and %d, want 4 and 6", odd, even)
	}
}

func TestTargets(t *testing.T) {
	t.Parallel()
	r := report{
		options: options{rounds: 200, soakRounds: 2000},
		rows: []row{
			{name: "claude", oneShot: 400 * time.Millisecond, long: sample{memory: 100 * mib}},
			{name: "cell", isCell: true, oneShot: 20 * time.Millisecond, long: sample{wall: 3 * time.Second, memory: 25 * mib}},
			{name: "floor", long: sample{wall: time.Second}},
		},
		soak: &soak{"cell", sample{memory: 60 * mib}, 10 * mib},
	}
	want := []string{
		"| cell | one-shot reply, times faster than claude | 20.00 | at least 20 | met |",
		"| cell | 200 rounds, times the floor | 3.00 | at most 2 | missed |",
		"| cell | peak memory, times smaller than claude's | 4.00 | at least 5 | missed |",
		"| cell | peak memory, 2000 rounds | 60.0 MiB | at most 65.0 MiB (4 × transcript + 25 MiB) | met |",
	}
	got := r.targets()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
