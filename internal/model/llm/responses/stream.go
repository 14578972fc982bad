package responses

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// assembler shows text from the deltas, and takes calls and signed reasoning
// only from finished items. So it needs no item ids or indexes, which not every
// server sends.
type assembler struct {
	*llm.Draft
	thought      *llm.Thought // the reasoning item that is open
	streamed     bool         // the open message had deltas
	hasText      bool         // the reply has some text already
	newParagraph bool         // a message has ended, so more text starts a new paragraph
	items        int
	lastCall     *llm.DraftCall
	refused      bool
}

func (d *dialect) Assembler(draft *llm.Draft) func(string) error {
	return (&assembler{Draft: draft}).event
}

func (d *dialect) Whole(draft *llm.Draft, reply gjson.Result) error {
	if !reply.Get("output").IsArray() || reply.Get("error").IsObject() {
		return llm.ErrNotAReply
	}
	switch reply.Get("status").Str {
	case "", "completed", "incomplete":
		(&assembler{Draft: draft}).end(reply, false)
		return nil
	default:
		return &llm.Error{Fault: llm.Passing, Message: "the server sent a response that has not completed"}
	}
}

func (a *assembler) event(data string) error {
	event, err := llm.ParseEvent(data)
	if err != nil {
		return err
	}
	kind := event.Get("type").Str
	switch kind {
	case "response.output_text.delta", "response.refusal.delta":
		a.streamed, a.refused = true, a.refused || kind == "response.refusal.delta"
		a.say(event.Get("delta").Str)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		a.Think(a.reasoning(), event.Get("delta").Str)
	case "response.reasoning_summary_part.added":
		if a.reasoning().Text != "" {
			a.Think(a.thought, "\n\n")
		}
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		a.Arriving(len(event.Get("delta").Str))
	case "response.output_item.done":
		a.item(event.Get("item"))
	case "response.completed", "response.incomplete":
		a.end(event.Get("response"), kind == "response.incomplete")
		return io.EOF
	case "response.failed":
		return llm.StreamError(`{"error":` + cmp.Or(event.Get("response.error").Raw, `"the response failed"`) + "}")
	default:
		if kind == "error" || event.Get("error").IsObject() {
			return llm.StreamError(data)
		}
	}
	return nil
}

// say keeps the messages of one reply apart, as paragraphs.
func (a *assembler) say(text string) {
	if text == "" {
		return
	}
	if a.newParagraph {
		text = "\n\n" + text
	}
	a.hasText, a.newParagraph = true, false
	a.Say(text)
}

func (a *assembler) reasoning() *llm.Thought {
	if a.thought == nil {
		a.thought = a.NewThought()
	}
	return a.thought
}

func (a *assembler) item(item gjson.Result) {
	a.items++
	switch item.Get("type").Str {
	case "message":
		a.Phase = cmp.Or(item.Get("phase").Str, a.Phase)
		for _, p := range item.Get("content").Array() {
			a.refused = a.refused || p.Get("type").Str == "refusal"
			if !a.streamed {
				a.say(cmp.Or(p.Get("text").Str, p.Get("refusal").Str))
			}
		}
		a.streamed, a.newParagraph = false, a.hasText
	case "reasoning":
		t := a.reasoning()
		if t.Text == "" {
			var texts []string
			for _, p := range append(item.Get("summary").Array(), item.Get("content").Array()...) {
				texts = append(texts, p.Get("text").Str)
			}
			a.Think(t, strings.Join(texts, "\n\n"))
		}
		a.thought.Signed, a.thought = replayable(item), nil
	case "custom_tool_call":
		a.customCall(item)
	case "function_call":
		a.lastCall = a.NewCall(item.Get("call_id").Str, item.Get("name").Str)
		a.lastCall.Arguments.WriteString(item.Get("arguments").String())
		id := item.Get("id").Str
		if strings.HasPrefix(id, "fc") && len(id) <= 64 {
			a.lastCall.Signed = llm.Raw(id)
		}
	}
}

// replayable returns a reasoning item as a request takes it, or nil for one that
// only refers to what the server did not store.
func replayable(item gjson.Result) json.RawMessage {
	encrypted := item.Get("encrypted_content").Str
	var content json.RawMessage
	if item.Get("content.0").Exists() {
		content = json.RawMessage(item.Get("content").Raw)
	} else if encrypted == "" {
		return nil
	}
	return llm.Raw(struct {
		Type      string          `json:"type"`
		ID        string          `json:"id,omitempty"`
		Summary   json.RawMessage `json:"summary"`
		Content   json.RawMessage `json:"content,omitempty"`
		Encrypted string          `json:"encrypted_content,omitempty"`
	}{"reasoning", item.Get("id").Str, json.RawMessage(cmp.Or(item.Get("summary").Raw, "[]")), content, encrypted})
}

func (a *assembler) end(response gjson.Result, incomplete bool) {
	if a.items == 0 { // a gateway that sends items only at the end
		for _, item := range response.Get("output").Array() {
			a.item(item)
		}
	}
	count := func(path string) int { return int(response.Get("usage." + path).Int()) }
	a.Usage = chat.Usage{
		Input: count("input_tokens"), Output: max(count("output_tokens"), count("total_tokens")-count("input_tokens")),
		Cached: count("input_tokens_details.cached_tokens"), CacheWrite: count("input_tokens_details.cache_write_tokens"),
		Cost: llm.Charge(response.Get("usage")),
	}
	switch {
	case a.refused:
		a.Finish(llm.StopRefusal)
	case response.Get("incomplete_details.reason").Str == "content_filter":
		a.Refusal = llm.Filtered
		a.Finish(llm.StopRefusal)
	case incomplete, response.Get("status").Str == "incomplete", a.cutInCall():
		a.Finish(llm.StopLength)
	default:
		a.Finish(llm.StopDone)
	}
}

// cutInCall detects the output limit on llama.cpp, which says "completed" even
// then. It alone sends calls with no item id.
func (a *assembler) cutInCall() bool {
	if a.lastCall == nil || a.lastCall.Signed != nil {
		return false
	}
	err := json.NewDecoder(strings.NewReader(a.lastCall.Arguments.String())).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF)
}
