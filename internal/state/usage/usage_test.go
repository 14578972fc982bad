package usage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

const model = "openai:small"

// requests is what n like requests use.
func requests(n int) Record {
	return Record{
		Requests: n, Messages: 2 * n, InputChars: 40 * n, OutputChars: 8 * n,
		Usage: chat.Usage{Input: 10 * n, Output: 2 * n, Cached: 6 * n, CacheWrite: 3 * n, Cost: 0.25 * float64(n)},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func ledgerWith(t *testing.T, content string) *Ledger {
	l := NewLedger(t.TempDir())
	check(t, os.WriteFile(l.path, []byte(content), 0o600))
	return l
}

func totals(t *testing.T, l *Ledger) Totals {
	t.Helper()
	all, err := l.Read()
	check(t, err)
	return all
}

func TestStoredFormat(t *testing.T) {
	t.Parallel()
	l := NewLedger(t.TempDir())
	check(t, l.Flush())
	child := requests(1)
	child.Parent = "main"
	l.Add("main", model, requests(1))
	l.Add("job-worker", model, child)
	if _, err := os.Stat(l.path); err == nil {
		t.Error("the file was written before there was anything to flush")
	}
	want := requests(2)
	want.Model = model
	for range 2 { // from memory, then from the file
		got := totals(t, l).Session("main")
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		check(t, l.Flush())
	}
	got := read(t, l.path)
	if got != read(t, "testdata/v1.json") {
		t.Errorf("wrote %s", got)
	}
}

func TestConcurrentWriters(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		l := NewLedger(root) // as each process has its own
		for _, session := range []string{"a", "b"} {
			wg.Go(func() {
				for range 5 {
					l.Add(session, model, requests(1))
					if err := l.Flush(); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	wg.Wait()
	got := totals(t, NewLedger(root))
	if got.Models[model] != requests(40) || got.Sessions["a"].Requests != 20 {
		t.Errorf("got %+v", got)
	}
}

func TestAddsToCellCppFile(t *testing.T) {
	t.Parallel()
	plain := read(t, "testdata/cellcpp.json")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), utf16} {
		l := ledgerWith(t, content)
		l.Add("old", "local:tiny", Record{Requests: 1, Usage: chat.Usage{Input: 10, Output: 2}})
		check(t, l.Flush())
		for path, want := range map[string]string{
			"sessions.old.requests": "3", "sessions.old.input_tokens": "110", "sessions.old.total_tokens": "137",
			"sessions.old.model": "local:tiny", "sessions.old.cost": "", "sessions.no-tokens.input_chars": "9",
			"models.openai:small.requests": "2", "models.local:tiny.requests": "1",
		} {
			got := gjson.Get(read(t, l.path), path).String()
			if got != want {
				t.Errorf("%s is %q, want %q", path, got, want)
			}
		}
	}
}

func TestUnknownFieldsSurvive(t *testing.T) {
	t.Parallel()
	l := ledgerWith(t, `{"note": [1], "sessions": {"a": {"tag": "x"}}}`)
	l.Add("a", `odd"model`, requests(1))
	check(t, l.Flush())
	got := read(t, l.path)
	if !gjson.Valid(got) || gjson.Get(got, "[note,sessions.a.tag]").Raw != `[[1],"x"]` {
		t.Errorf("wrote %s", got)
	}
}

func TestBadFileIsKeptAndCountsWait(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`{"sessions": {`: "mend or delete", `[]`: "mend or delete", `{"models": {"m": 1}}`: `under "models"`,
		`{"version": 2}`: "upgrade cell",
	} {
		l := ledgerWith(t, content)
		l.Add("a", model, requests(1))
		if err := l.Flush(); err == nil || !strings.Contains(err.Error(), want) || read(t, l.path) != content {
			t.Errorf("%s: got %v, and the file is %s", content, err, read(t, l.path))
		}
		check(t, os.Remove(l.path))
		check(t, l.Flush())
		got := totals(t, l).Models[model]
		if got != requests(1) {
			t.Errorf("%s: counted %+v", content, got)
		}
	}
}

func TestPrune(t *testing.T) {
	t.Parallel()
	l := ledgerWith(t, read(t, "testdata/v1.json"))
	check(t, l.Prune(func(id string) bool { return id == "main" }))
	got := totals(t, l)
	if len(got.Sessions) != 2 {
		t.Errorf("a kept session lost its child: %+v", got)
	}
	check(t, l.Prune(func(id string) bool { return id != "main" }))
	got = totals(t, l)
	if len(got.Sessions) != 0 || got.Models[model] != requests(2) {
		t.Errorf("got %+v", got)
	}
}

// A flush skips what it can of the file. That must give what reading all of it does.
func TestFlushFindsItsRecordsAnywhere(t *testing.T) {
	t.Parallel()
	ids := []string{"a", "ba", "ab", "requests", model, "job-<é>", "b", "c", "d", "e"}
	for _, start := range []string{"", `{"sessions": {"job-<é>": {
  "x": {"y": 1,
    "a": {}
  },
  "models": {}}}, "later": {"p": {"q": 1,
    "r": 2
  },
  "models": {}}}`} {
		l, want := ledgerWith(t, start), map[string]int{}
		random := rand.New(rand.NewPCG(1, 2))
		for range 60 {
			for range 1 + random.IntN(2) {
				id, r := ids[random.IntN(len(ids))], requests(1)
				r.Parent = ids[random.IntN(len(ids))]
				l.Add(id, model, r)
				want[id]++
			}
			check(t, l.Flush())
			got := totals(t, l).Sessions
			for id, n := range want {
				if got[id].Requests != n {
					t.Fatalf("want %d requests for %s in:\n%s", n, id, read(t, l.path))
				}
			}
		}
	}
}

// BenchmarkFlush sets a turn's flush, among 5,000 sessions, beside a synced copy of the file.
func BenchmarkFlush(b *testing.B) {
	l := NewLedger(b.TempDir())
	for i := range 5000 {
		l.Add(fmt.Sprintf("%039d", i), model, requests(1000))
	}
	flush := func() error {
		l.Add("open", model, requests(1))
		return l.Flush()
	}
	duplicate := func() error {
		data, err := store.ReadFile(l.path)
		return errors.Join(err, store.WriteFile(l.path, data))
	}
	timed := func(step func() error) float64 {
		start := time.Now()
		if err := step(); err != nil {
			b.Fatal(err)
		}
		return time.Since(start).Seconds() * 1000
	}
	timed(flush)
	var flushing, copying float64
	for b.Loop() {
		flushing += timed(flush)
		copying += timed(duplicate)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(flushing/float64(b.N), "flush-ms")
	b.ReportMetric(copying/float64(b.N), "copy-ms")
}
