package main

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// A tree follows the memory of a process and of all that it starts.
type tree struct {
	root   string
	member map[string]bool // by pid; a process outside the tree is read only once
	peak   int64
}

// watch samples the tree under pid until stop is closed, and returns its peak in bytes.
func watch(pid int, stop <-chan struct{}) int64 {
	t := tree{root: strconv.Itoa(pid), member: map[string]bool{}}
	// Often at first, so that a short run is seen; then seldom, to disturb little.
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-stop:
			return t.peak
		case <-time.After(pause):
			t.sample()
		}
	}
}

func (t *tree) sample() {
	proc, err := os.Open("/proc")
	if err != nil {
		return
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0) // by pid, so parents come first
	var pages int64
	sizes := map[string]string{}
	for _, pid := range names {
		member, known := t.member[pid]
		if known && !member || pid[0] > '9' {
			continue
		}
		data, _ := os.ReadFile("/proc/" + pid + "/stat") // it may have ended
		stat := string(data)
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if len(fields) < 22 {
			continue
		}
		parent, size := fields[1], fields[20]
		t.member[pid] = pid == t.root || t.member[pid] || t.member[parent]
		sizes[pid] = size
		// Between fork and exec, a child shows its parent's pages.
		if t.member[pid] && size != sizes[parent] {
			resident, _ := strconv.ParseInt(fields[21], 10, 64)
			pages += resident
		}
	}
	t.peak = max(t.peak, pages*int64(os.Getpagesize()), highWater(t.root))
}

// highWater is the most bytes that a process has had resident since its exec.
func highWater(pid string) int64 { return procBytes("/proc/"+pid+"/status", "VmHWM") }

func procBytes(path, name string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(procField(path, name), " kB"), 10, 64)
	return n << 10
}
