package openaichat

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// assembler reads chunks loosely, as servers disagree on the type of nearly every member.
type assembler struct {
	*llm.Draft
	thought       *llm.Thought
	details       []*detail
	byKey         map[string]*detail
	lastEncrypted int // the index of the last encrypted detail
	byIndex       map[int64]*llm.DraftCall
	byID          map[string]*llm.DraftCall
	last          *llm.DraftCall
	refused       bool
	hourCache     bool
	whole         bool // the reply came in one piece, so no call is a fragment
}

func (d *dialect) Assembler(draft *llm.Draft) func(string) error { return d.assembler(draft).chunk }

func (d *dialect) Whole(draft *llm.Draft, reply gjson.Result) error {
	message := reply.Get("choices.0.message")
	if !message.IsObject() {
		return llm.ErrNotAReply
	}
	a := d.assembler(draft)
	a.whole = true
	a.delta(message)
	if err := a.chunk(reply.Raw); err != nil {
		return err
	}
	a.finish(llm.StopDone)
	return nil
}

func (d *dialect) assembler(draft *llm.Draft) *assembler {
	return &assembler{
		hourCache: d.cache.Hour,
		Draft:     draft, byKey: map[string]*detail{}, byIndex: map[int64]*llm.DraftCall{}, byID: map[string]*llm.DraftCall{},
	}
}

func (a *assembler) chunk(data string) error {
	if data == "[DONE]" {
		a.finish(llm.StopDone)
		return io.EOF
	}
	chunk, err := llm.ParseEvent(data)
	if err != nil {
		return err
	}
	choice := chunk.Get("choices.0")
	a.usage(choice.Get("usage"))
	a.usage(chunk.Get("usage"))
	if chunk.Get("error").Type != gjson.Null || chunk.Get("object").Str == "error" {
		return llm.StreamError(data)
	}
	if choice.Get("error").IsObject() {
		return llm.StreamError(choice.Raw)
	}
	if !a.whole {
		a.delta(choice.Get("delta"))
	}

	reason := choice.Get("finish_reason").Str
	if choice.Get("native_finish_reason").Str == "network_error" { // OpenRouter may call this "stop"
		reason = "network_error"
	}
	switch reason {
	case "":
	case "length", "model_length":
		a.finish(llm.StopLength)
	case "content_filter", "sensitive", "refusal":
		a.Refusal = cmp.Or(choice.Get("stop_details.explanation").Str, llm.Filtered)
		a.finish(llm.StopRefusal)
	case "model_context_window_exceeded":
		return a.Exhausted()
	case "error", "network_error", "insufficient_system_resource":
		return &llm.Error{Fault: llm.Passing, Message: "the service ended the reply: " + reason}
	default:
		a.finish(llm.StopDone)
	}
	return nil
}

func (a *assembler) finish(stop llm.Stop) {
	if a.refused {
		stop = llm.StopRefusal
	}
	if len(a.details) > 0 {
		a.reasoning().Signed = encodeDetails(a.details)
	}
	a.Finish(stop)
}

func (a *assembler) usage(u gjson.Result) {
	if !u.IsObject() {
		return
	}
	count := func(path string) int { return int(u.Get(path).Int()) }
	input := count("prompt_tokens")
	a.Usage = chat.Usage{
		Input: input,
		// xAI and Gemini count reasoning only in the total.
		Output: max(count("completion_tokens"), count("total_tokens")-input),
		Cached: cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"),
			count("cached_tokens"), count("cache_read_input_tokens"), a.Usage.Cached),
		CacheWrite: cmp.Or(count("prompt_tokens_details.cache_write_tokens"),
			count("prompt_tokens_details.cache_creation_input_tokens"), count("cache_creation_input_tokens")),
		Cost: cmp.Or(llm.Charge(u), a.Usage.Cost),
	}
	if a.hourCache {
		a.Usage.HourWrite = a.Usage.CacheWrite
	}
}

func (a *assembler) reasoning() *llm.Thought {
	if a.thought == nil {
		a.thought = a.NewThought()
	}
	return a.thought
}

func (a *assembler) delta(delta gjson.Result) {
	for _, field := range [...]string{"reasoning_content", "reasoning", "reasoning_text"} {
		text := delta.Get(field).Str
		if text != "" {
			a.reasoning().Field = cmp.Or(a.reasoning().Field, field)
			a.Think(a.thought, text)
			break // some servers send it twice
		}
	}
	for _, fragment := range delta.Get("reasoning_details").Array() {
		a.detail(fragment)
	}
	for _, p := range delta.Get("content").Array() { // a string is an array of one
		for _, thinking := range p.Get("thinking").Array() {
			a.Think(a.reasoning(), cmp.Or(thinking.Str, thinking.Get("text").Str))
		}
		if p.IsObject() {
			p = p.Get("text")
		}
		a.Say(p.Str)
	}
	refusal := delta.Get("refusal").Str
	if refusal != "" {
		a.refused = true
		a.Say(refusal)
	}
	for _, c := range delta.Get("tool_calls").Array() {
		a.call(c)
	}
}

// call adds a fragment to the call that it belongs to, or starts a new call. Servers
// may omit the index or always send zero, and may omit the id, repeat it or give it to
// several calls, so neither decides alone.
func (a *assembler) call(fragment gjson.Result) {
	id, name, index := fragment.Get("id").Str, fragment.Get("function.name").Str, fragment.Get("index")
	arguments := fragment.Get("function.arguments").String() // an object gives its own text
	c := a.last
	if index.Type == gjson.Number {
		c = a.byIndex[index.Int()]
	}
	switch {
	case c == nil && id == "" && name == "":
		c = a.last
	case c != nil && id != "" && c.ID != "" && id != c.ID:
		c = a.byID[id]
		if c == nil && name == "" {
			c = a.last
		}
	case c != nil && name != "" && c.Name != "":
		argumentsRestart := strings.HasPrefix(arguments, "{") && gjson.Valid(c.Arguments.String())
		if name != c.Name || argumentsRestart {
			c = nil
		}
	}
	if c == nil || a.whole {
		c = a.NewCall(id, name)
	}
	c.ID, c.Name = cmp.Or(c.ID, id), cmp.Or(c.Name, name)
	c.Arguments.WriteString(arguments)
	extra := fragment.Get("extra_content")
	if extra.IsObject() {
		c.Signed = json.RawMessage(extra.Raw)
	}
	a.last, a.byID[c.ID], a.byIndex[index.Int()] = c, c, c
}

// detail is one of OpenRouter's reasoning_details, merged from its fragments.
type detail struct {
	at      int // its place among the details
	members map[string]json.RawMessage
	field   string // the member that streams
	text    strings.Builder
}

func (a *assembler) detail(fragment gjson.Result) {
	if !fragment.IsObject() {
		return
	}
	d := a.detailFor(fragment)
	a.Hold(len(fragment.Raw))
	for name, value := range fragment.ForEach {
		switch {
		case name.Str == "text" || name.Str == "summary":
			d.field = name.Str
			d.text.WriteString(value.Str)
		case value.String() != "" || d.members[name.Str] == nil:
			d.members[name.Str] = json.RawMessage(value.Raw)
		}
	}
}

// detailFor returns the detail that a fragment continues, found by type and index, or
// else starts a new one. Several details may share a type and an index, so a new one
// is also started by an encrypted fragment, which always comes whole, and by text that
// follows an encrypted detail or a signature.
func (a *assembler) detailFor(fragment gjson.Result) *detail {
	kind := fragment.Get("type").Str
	key := kind + " " + fragment.Get("index").Raw
	d := a.byKey[key]
	if d != nil && kind != "reasoning.encrypted" {
		signature := gjson.ParseBytes(d.members["signature"]).Str
		ended := d.at < a.lastEncrypted || signature != "" && signature != fragment.Get("signature").Str
		if !ended || fragment.Get("text").Str+fragment.Get("summary").Str == "" {
			return d
		}
	}
	d = &detail{at: len(a.details), members: map[string]json.RawMessage{}}
	a.details, a.byKey[key] = append(a.details, d), d
	if kind == "reasoning.encrypted" {
		a.lastEncrypted = d.at
	}
	return d
}

func encodeDetails(details []*detail) json.RawMessage {
	all := make([]map[string]json.RawMessage, len(details))
	for i, d := range details {
		all[i] = d.members
		if d.field != "" {
			d.members[d.field] = llm.Raw(d.text.String())
		}
	}
	return llm.Raw(all)
}
