package e2e

import (
	"encoding/json"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// stopInMidCall sends the signal while a call is being streamed, and returns the
// path of interrupt.json.
func stopInMidCall(w *celltest.World, signal syscall.Signal) string {
	w.Script(llmtest.Call("write", `{"path":"half.txt","content":"never written"}`).Saying("Partial").Thinking("Hm.").Hang())
	p := w.Start("-p", "Write it.", "--json", "--yes")
	p.WaitEvent("text")
	<-w.Server.Hung()
	p.Signal(signal)
	p.Wait()
	return w.SessionFile(w.Session(), "interrupt.json")
}

func TestReloadContinuesAfterSIGINT(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		record := stopInMidCall(w, syscall.SIGINT)
		var stored struct{ Reason string }
		if err := json.Unmarshal([]byte(w.Read(record)), &stored); err != nil {
			t.Fatal(err)
		}
		celltest.Contains(t, stored.Reason, "cancelled")

		w.Script(llmtest.Fail(401, "no"), llmtest.Say("Finished."))
		w.Run("-c", "-p", "/reload").WantCode(1)
		celltest.Contains(t, w.Read(record), "failed")
		w.Run("-c", "-p", "/reload").WantAnswer("Finished.")
		celltest.Contains(t, w.LastRequest().Text(), "Write it.", "Partial", "cancelled")
		celltest.Lacks(t, string(w.LastRequest().Body), "half.txt", "/reload")
		if w.Exists("half.txt") || w.Exists(record) {
			t.Errorf("the call ran: %t; interrupt.json stayed: %t", w.Exists("half.txt"), w.Exists(record))
		}
		w.Run("-c", "-p", "/reload").WantCode(1).WantStderr("no interrupted turn")
	})
}

func TestMovingOnForgetsAnInterruption(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"Never mind.", "/clear"} {
		w := celltest.New(t, nil)
		record := stopInMidCall(w, syscall.SIGTERM)
		w.Run("-c", "-p", "/think").WantCode(0)
		celltest.Contains(t, w.Read(record), "reason")

		w.Script(llmtest.Say("ok"))
		w.Run("-c", "-p", input).WantCode(0)
		if w.Exists(record) {
			t.Errorf("interrupt.json outlived %q", input)
		}
		w.Run("-c", "-p", "/reload").WantCode(1).WantStderr("no interrupted turn")
	}
}

func TestReloadContinuesAfterAKill(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		stopInMidCall(w, syscall.SIGKILL)
		w.Script(llmtest.Say("Finished."))
		w.Run("-c", "-p", "/reload").WantAnswer("Finished.")
		if got := w.LastRequest().Text(); got != w.Requests()[0].Text() {
			t.Errorf("want the first request again, got %q", got)
		}
	})
}

func TestReloadInANewSessionIsAnError(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Run("-p", "/reload").WantCode(1).WantStderr("no interrupted turn")
	if ids := w.Sessions(); len(ids) > 0 {
		t.Errorf("left behind: %q", ids)
	}
}
