package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// A script asks for one file a round, and then answers "hi".
type script struct {
	tool, toolArgs, dir string
	rounds              int
}

func fileName(n int) string { return fmt.Sprintf("f%04d.txt", n) }

// marker ends file n, so a request that holds it proves that the read came back.
func marker(n int) string { return fmt.Sprintf("END-OF-%04d", n) }

// progress is how far a program has followed its script.
type progress struct {
	steps     int           // the first request, and one for each read that came back
	lastRound time.Duration // from the last call to the end of the request with its result
	replied   time.Time
}

// A mock is a model server that answers at once. It keeps no body, so that the
// benchmark stays small and takes little of the machine.
type mock struct {
	mu       sync.Mutex
	script   script
	progress progress
	requests int
	buffer   [64 << 10]byte
}

// play starts a script, and returns the progress of the one before.
func (m *mock) play(s script) progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.progress
	m.script, m.progress = s, progress{}
	return before
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	encode := encoder(path.Base(r.URL.Path))
	if encode == nil || r.Method != http.MethodPost {
		http.NotFound(w, r) // also CONNECT: nothing is forwarded
		return
	}
	reply := encode(m.next(r.Body))
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = io.WriteString(w, reply) // a program that misses it fails its script
}

// next returns the reply to a request. One that is not the script's next step,
// such as a request for a title, gets "hi".
func (m *mock) next(body io.Reader) reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests++
	s, p, r := m.script, &m.progress, reply{id: m.requests}
	want := `"tools":[{`
	if p.steps > 0 {
		want = marker(p.steps)
	}
	if !contains(body, []byte(want), m.buffer[:]) {
		return r
	}
	now := time.Now()
	if p.steps > 0 {
		p.lastRound = now.Sub(p.replied)
	}
	p.steps, p.replied = p.steps+1, now
	if p.steps <= s.rounds {
		r.tool, r.args = s.tool, fmt.Sprintf(s.toolArgs, filepath.Join(s.dir, fileName(p.steps)))
	}
	return r
}

// contains reads all of r through buffer, which must be longer than want.
func contains(r io.Reader, want, buffer []byte) bool {
	found, kept := false, 0
	for {
		n, err := r.Read(buffer[kept:])
		seen := buffer[:kept+n]
		found = found || bytes.Contains(seen, want)
		if err != nil {
			return found && err == io.EOF
		}
		kept = copy(buffer, seen[max(0, len(seen)-len(want)):])
	}
}
