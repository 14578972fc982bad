package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/untrusted"
	"cell/internal/state/session"
	"cell/internal/state/usage"
)

// timedWorld is a world whose server notes when each request has arrived whole.
type timedWorld struct {
	*celltest.World
	arrivals chan arrival
}

type arrival struct {
	at     time.Time
	tokens int
}

func newTimedWorld(b *testing.B, style llmtest.Style) timedWorld {
	const window = 100_000_000 // so that nothing is compacted
	arrivals := make(chan arrival, 16)
	w := celltest.New(b, func(r *llmtest.Request) llmtest.Reply {
		arrivals <- arrival{time.Now(), r.Tokens}
		return llmtest.Say("Hello.")
	}, celltest.Style(style), celltest.Serving(llmtest.Options{Fast: true, Window: window}))
	w.SetProvider("model_context_windows", map[string]int{llmtest.Model: window})
	return timedWorld{w, arrivals}
}

// ask runs one turn, whose only request must have at least that many bytes.
func (w timedWorld) ask(b *testing.B, atLeast int, flags ...string) (request, exit time.Duration) {
	cmd := w.Command(append(flags, "-p", "Hi")...)
	start := time.Now()
	run := w.Launch(cmd).Wait()
	exit = time.Since(start)
	run.WantAnswer("Hello.")
	first := <-w.arrivals
	if first.tokens*4 < atLeast || len(w.arrivals) > 0 {
		b.Fatalf("want one request of %d bytes, got one of %d and %d more", atLeast, first.tokens*4, len(w.arrivals))
	}
	return first.at.Sub(start), exit
}

func reportMedian(b *testing.B, times []time.Duration, unit string) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkResume times cell -c from its start until the server has the request.
func BenchmarkResume(b *testing.B) {
	for _, style := range llmtest.Styles() {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", style, n), func(b *testing.B) {
				w := newTimedWorld(b, style)
				w.ask(b, 0)
				growTranscript(b, w.World, n)
				var times []time.Duration
				for b.Loop() {
					request, _ := w.ask(b, n*1000, "-c")
					times = append(times, request)
				}
				reportMedian(b, times, "request-ms")
			})
		}
	}
}

// growTranscript adds n messages of 1 KB to the only session, in turns of a
// question, a call, its result and an answer. Their text needs escapes, as code does.
func growTranscript(b *testing.B, w *celltest.World, n int) {
	stored := w.Transcript()
	reply := stored[len(stored)-1]
	transcript, err := session.OpenTranscript(w.SessionFile(w.Session(), "messages.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat("\tif n < len(names) { return fmt.Errorf(\"no café in %q\", dir) }\n", 16)
	for i := range n / 4 {
		id, call, answer := fmt.Sprint("call_", i), reply, reply
		call.Content, answer.Content = text, text
		call.Calls = []chat.Call{chat.NewCall(id, "read", fmt.Sprintf(`{"path":"file%d.go"}`, i))}
		result := chat.Message{Role: chat.Tool, CallID: id, Name: "read", Content: untrusted.Wrap("read", "", text)}
		if err := transcript.Append(&chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text}, &call, &result, &answer); err != nil {
			b.Fatal(err)
		}
	}
	if err := transcript.Close(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkStoredSessions times a run in data folders of three sizes. They take
// turns, so that the machine's load weighs on all alike.
func BenchmarkStoredSessions(b *testing.B) {
	sizes := []int{0, 500, 5000}
	var worlds []timedWorld
	for _, n := range sizes {
		w := newTimedWorld(b, llmtest.Chat)
		w.ask(b, 0)
		storeSessions(b, w.World, n)
		w.ask(b, 0)
		worlds = append(worlds, w)
	}
	for _, run := range []struct {
		name  string
		flags []string
	}{{"one-shot", nil}, {"continue", []string{"-c"}}} {
		b.Run(run.name, func(b *testing.B) {
			requests, exits := make([][]time.Duration, len(sizes)), make([][]time.Duration, len(sizes))
			for b.Loop() {
				for i, w := range worlds {
					request, exit := w.ask(b, 0, run.flags...)
					requests[i], exits[i] = append(requests[i], request), append(exits[i], exit)
				}
			}
			for i, n := range sizes {
				reportMedian(b, requests[i], fmt.Sprintf("request-ms@%d", n))
				reportMedian(b, exits[i], fmt.Sprintf("exit-ms@%d", n))
			}
		})
	}
}

// storeSessions adds n copies of the only session, with all that they would have
// left behind. Half are in the working directory, and the rest eight to a directory.
func storeSessions(b *testing.B, w *celltest.World, n int) {
	if n == 0 {
		return
	}
	transcript := w.Read(w.SessionFile(w.Session(), "messages.jsonl"))
	index, active := map[string]string{"version": "1"}, map[string]string{}
	ledger := usage.NewLedger(w.CellHome)
	for i := range n {
		dir := w.Dir
		if i%2 == 1 {
			dir = filepath.Join(w.Home, "projects", fmt.Sprint("project-", i/16))
		}
		key := session.Key(dir)
		id := fmt.Sprintf("%s-%d-%08x", key, 1_700_000_000_000+int64(i), i)
		w.Write(w.SessionFile(id, "messages.jsonl"), transcript)
		w.Write(w.SessionFile(id, "lock"), "")
		index[key], active[key] = dir, id
		ledger.Add(id, celltest.ProviderName+":"+llmtest.Model, usage.Record{
			Requests: 40, Messages: 1600, InputChars: 4_000_000, OutputChars: 40_000,
			Usage: chat.Usage{Input: 1_000_000, Output: 10_000, Cached: 900_000, Cost: 0.75},
		})
	}
	if err := ledger.Flush(); err != nil {
		b.Fatal(err)
	}
	directories, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		b.Fatal(err)
	}
	w.Write("~/.cell/sessions/sessions.json", string(directories))
	w.Set("active_sessions", active)
	w.Write("~/.cell/logs/cell.log", strings.Repeat(w.Read("~/.cell/logs/cell.log"), 1000)) // the next run trims it to full
}
