package anthropic

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"

	"cell/internal/model/llm"
)

type assembler struct {
	*llm.Draft
	open      map[int64]*openBlock
	uncached  int  // input_tokens, which leaves out what the cache read or wrote
	hourCache bool // the request asked for the hour, and the server has not said which writes got it
}

// openBlock is a call or a block of thinking that has not stopped.
type openBlock struct {
	call      *llm.DraftCall
	input     string // the call's arguments, if they came with its start
	thought   *llm.Thought
	signature []byte
}

func (d *dialect) assembler(draft *llm.Draft) *assembler {
	return &assembler{Draft: draft, open: map[int64]*openBlock{}, hourCache: d.cache.Hour}
}

func (d *dialect) Assembler(draft *llm.Draft) func(string) error { return d.assembler(draft).event }

func (d *dialect) Whole(draft *llm.Draft, reply gjson.Result) error {
	if !reply.Get("content").IsArray() {
		return llm.ErrNotAReply
	}
	a := d.assembler(draft)
	for _, b := range reply.Get("content").Array() {
		a.start(0, b)
		a.stop(0)
	}
	a.usage(reply.Get("usage"))
	a.Finish(llm.StopDone)
	return a.finish(reply)
}

func (a *assembler) event(data string) error {
	event, err := llm.ParseEvent(data)
	if err != nil {
		return err
	}
	index := event.Get("index").Int()
	kind := event.Get("type").Str
	switch kind {
	case "message_start":
		a.usage(event.Get("message.usage"))
	case "content_block_start":
		a.start(index, event.Get("content_block"))
	case "content_block_delta":
		a.delta(a.open[index], event.Get("delta"))
	case "content_block_stop":
		a.stop(index)
	case "message_delta":
		a.usage(event.Get("usage"))
		return a.finish(event.Get("delta"))
	case "message_stop":
		a.Finish(llm.StopDone)
		return io.EOF
	default:
		// llama.cpp sends a bare {"code", "message"} object, with no "error" around it.
		if kind == "error" || event.Get("error").IsObject() || event.Get("code").Exists() && event.Get("message").Exists() {
			return llm.StreamError(data)
		}
	}
	return nil
}

func (a *assembler) start(index int64, b gjson.Result) {
	switch b.Get("type").Str {
	case "text":
		a.Say(b.Get("text").Str)
	case "tool_use":
		a.open[index] = &openBlock{call: a.NewCall(b.Get("id").Str, b.Get("name").Str)}
		input := b.Get("input")
		if len(input.Map()) > 0 {
			a.open[index].input = input.Raw
		}
	case "thinking":
		a.open[index] = &openBlock{thought: a.NewThought()}
		a.delta(a.open[index], b)
	case "redacted_thinking":
		a.NewThought().Signed = json.RawMessage(b.Raw)
	}
}

func (a *assembler) delta(b *openBlock, delta gjson.Result) {
	switch {
	case delta.Get("type").Str == "text_delta":
		a.Say(delta.Get("text").Str)
	case b == nil:
	case b.call != nil:
		b.call.Arguments.WriteString(delta.Get("partial_json").Str)
	default:
		a.Think(b.thought, delta.Get("thinking").Str)
		signature := delta.Get("signature").Str
		b.signature = append(b.signature, signature...)
		a.Hold(len(signature))
	}
}

func (a *assembler) stop(index int64) {
	b := a.open[index]
	switch {
	case b == nil:
	case b.thought != nil:
		b.thought.Signed = llm.Raw(struct {
			Type      string `json:"type"`
			Thinking  string `json:"thinking"` // wanted back even when empty
			Signature string `json:"signature"`
		}{"thinking", b.thought.Text, string(b.signature)})
	case b.call.Arguments.Len() == 0:
		b.call.Arguments.WriteString(b.input)
	}
	delete(a.open, index)
}

func (a *assembler) finish(ending gjson.Result) error {
	switch ending.Get("stop_reason").Str {
	case "":
	case "max_tokens":
		a.Finish(llm.StopLength)
	case "model_context_window_exceeded":
		return a.Exhausted()
	case "refusal":
		a.Refusal = cmp.Or(ending.Get("stop_details.explanation").Str, ending.Get("stop_details.category").Str)
		a.Finish(llm.StopRefusal)
	case "pause_turn":
		a.Finish(llm.StopPause)
	default:
		a.Finish(llm.StopDone)
	}
	return nil
}

// usage takes the counts that are present. They are totals so far, not increments.
func (a *assembler) usage(u gjson.Result) {
	take := func(name string, count *int) {
		n := u.Get(name)
		if n.Type == gjson.Number {
			*count = int(n.Int())
		}
	}
	take("input_tokens", &a.uncached)
	take("output_tokens", &a.Usage.Output)
	take("cache_read_input_tokens", &a.Usage.Cached)
	take("cache_creation_input_tokens", &a.Usage.CacheWrite)
	a.Usage.Input = a.uncached + a.Usage.Cached + a.Usage.CacheWrite
	a.Usage.Cost = cmp.Or(llm.Charge(u), a.Usage.Cost)

	take("cache_creation.ephemeral_1h_input_tokens", &a.Usage.HourWrite)
	a.hourCache = a.hourCache && !u.Get("cache_creation").IsObject()
	if a.hourCache {
		a.Usage.HourWrite = a.Usage.CacheWrite
	}
}
