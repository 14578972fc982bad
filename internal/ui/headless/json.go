package headless

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

// The events of --json. Scripts depend on them: fields may be added, never changed.
type (
	header struct {
		Type  string `json:"type"`
		Agent string `json:"agent,omitempty"`
	}
	sessionEvent struct {
		header
		ID    string `json:"id"`
		Dir   string `json:"cwd"`
		Model string `json:"model"`
	}
	deltaEvent struct {
		header
		Delta string `json:"delta"`
	}
	callEvent struct {
		header
		ID        string `json:"id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"` // the model's own text, which may not parse
	}
	resultEvent struct {
		header
		ID      string `json:"id"`
		Name    string `json:"name"`
		Content string `json:"content"`
		IsError bool   `json:"is_error"`
	}
	noticeEvent struct {
		header
		ID    string `json:"id"`
		From  string `json:"from"`
		Topic string `json:"topic"`
		Body  string `json:"body"`
	}
	usageEvent struct {
		header
		Model      string  `json:"model"`
		Input      int     `json:"input_tokens"`
		Output     int     `json:"output_tokens"`
		Cached     int     `json:"cached_tokens"`
		CacheWrite int     `json:"cache_write_tokens"`
		Cost       float64 `json:"cost,omitempty"`
	}
	retryEvent struct {
		header
		Attempt int    `json:"attempt"`
		Wait    int64  `json:"wait_ms"`
		Error   string `json:"error"`
	}
	endEvent struct {
		header
		Reason  chat.Ending `json:"reason"`
		Text    string      `json:"text"`
		Denied  int         `json:"denied"`
		Error   string      `json:"error,omitempty"`
		Waiting []string    `json:"waiting,omitempty"`
	}
)

// printEvent reports whether e has a JSON form.
func (ui *UI) printEvent(e chat.Event) bool {
	as := func(kind string) header { return header{kind, e.Agent} }
	switch what := e.What.(type) {
	case chat.TextDelta:
		ui.printJSON(deltaEvent{as("text"), what.Text})
	case chat.ReasoningDelta:
		ui.printJSON(deltaEvent{as("reasoning"), what.Text})
	case chat.CallStarted:
		ui.printJSON(callEvent{as("tool_call"), what.Call.ID, what.Call.Name, what.Call.Arguments})
	case chat.CallEnded:
		m := what.Result
		ui.printJSON(resultEvent{as("tool_result"), m.CallID, m.Name, m.Content, m.IsError})
	case chat.NoticeDelivered:
		ui.printJSON(noticeEvent{as("notice"), what.ID, what.From, what.Topic, what.Body})
	case chat.RoundEnded:
		u := what.Usage
		ui.printJSON(usageEvent{as("usage"), what.Model, u.Input, u.Output, u.Cached, u.CacheWrite, u.Cost})
	case chat.Retry:
		ui.printJSON(retryEvent{as("retry"), what.Attempt, what.Wait.Milliseconds(), what.Err.Error()})
	default:
		return false
	}
	return true
}

func (ui *UI) printJSON(event any) {
	if writeJSON(ui.Stdout, event) != nil {
		ui.Unheard()
	}
}

// writeJSON also escapes the characters that JSON allows and a terminal would obey.
func writeJSON(w io.Writer, event any) error {
	var encoded, line bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(event); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if untrusted.Obeyed(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, err := w.Write(line.Bytes())
	return err
}
