package llmtest

import (
	"errors"
	"fmt"
	"strings"
)

// responsesWire is OpenAI's Responses, with nothing stored on the server.
type responsesWire struct{ openAIErrors }

type responsesRequest struct {
	envelope
	Instructions string          `json:"instructions"`
	Input        []item          `json:"input"`
	Tools        []responsesTool `json:"tools"`
	MaxOutput    *int            `json:"max_output_tokens"`
}

type item struct {
	Type      string  `json:"type"`
	ID        string  `json:"id"`
	Role      string  `json:"role"`
	Content   content `json:"content"`
	CallID    string  `json:"call_id"`
	Name      string  `json:"name"`
	Arguments string  `json:"arguments"`
	Input     *string `json:"input"`
	Output    content `json:"output"`
	Summary   content `json:"summary"`
	Encrypted string  `json:"encrypted_content"`
}

func (it item) fromModel() bool {
	return it.Role == Assistant || it.Type == "function_call" || it.Type == "custom_tool_call" || it.Type == "reasoning"
}

func (responsesWire) parse(r *Request) error {
	var body responsesRequest
	if err := decode(r, &body); err != nil {
		return err
	}
	if body.MaxOutput != nil && *body.MaxOutput < 16 {
		return errors.New("max_output_tokens must be at least 16")
	}
	r.System = body.Instructions
	for _, t := range body.Tools {
		if err := r.addResponsesTool(t); err != nil {
			return err
		}
	}
	for i, it := range body.Input {
		if it.Type == "reasoning" && (i+1 == len(body.Input) || !body.Input[i+1].fromModel()) {
			return fmt.Errorf("item %q of type 'reasoning' was provided without its required following item", it.ID)
		}
		if err := r.addItem(it); err != nil {
			return err
		}
	}
	return checkOutputTypes(body.Input)
}

func (r *Request) addItem(it item) error {
	if it.fromModel() {
		if r.Last().Role != Assistant {
			r.Messages = append(r.Messages, Message{Role: Assistant})
		}
		return r.Messages[len(r.Messages)-1].addOutputItem(it)
	}
	m, parts := Message{Role: it.Role}, it.Content
	switch it.Type {
	case "function_call_output", "custom_tool_call_output":
		m, parts = Message{Role: Tool, CallID: it.CallID}, it.Output
	case "message", "":
	default:
		return fmt.Errorf("unknown item type %q", it.Type)
	}
	if err := m.fill(parts, "input_text", "input_image", "input_file"); err != nil {
		return err
	}
	return r.add(m)
}

// addOutputItem folds one of a reply's items into its message.
func (m *Message) addOutputItem(it item) error {
	switch it.Type {
	case "message":
		if len(it.Content) == 0 {
			return errors.New("an assistant item is empty")
		}
		return m.fill(it.Content, "output_text")
	case "custom_tool_call":
		return m.addCustomCall(it)
	case "function_call":
		if it.ID != "" && !strings.HasPrefix(it.ID, "fc") {
			return fmt.Errorf("invalid item id %q: expected an id that begins with 'fc'", it.ID)
		}
		m.Calls = append(m.Calls, ToolCall{it.CallID, it.Name, it.Arguments})
		return nil
	case "reasoning":
		if it.ID == "" || it.Summary == nil || it.Encrypted == "" {
			return errors.New("a reasoning item needs its id, summary and encrypted_content: items are not persisted")
		}
		var summary Message
		err := summary.fill(it.Summary, "summary_text")
		m.Reasoning = append(m.Reasoning, Reasoning{summary.Text, it.Encrypted})
		return err
	}
	return errors.New(`an assistant item needs "type":"message"`)
}

func (responsesWire) overflow(int, int) string {
	return "Your input exceeds the context window of this model. Please adjust your input and try again."
}

func (responsesWire) encoder(out *stream) encoder {
	return &responsesEncoder{stream: out, id: out.newID("resp")}
}

type responsesEncoder struct {
	*stream
	id   string
	done []string // the finished items
	open string   // the item being streamed, less its status and closing brace
}

// start opens an item, given as it is at first and as it will be, and returns
// the members by which its deltas refer to it.
func (e *responsesEncoder) start(kind, prefix, first, whole string) string {
	e.finish("completed")
	id := e.newID(prefix)
	head := fmt.Sprintf(`{"type":"%s","id":"%s",`, kind, id)
	e.event("response.output_item.added", `"output_index":%d,"item":%s%s}`, len(e.done), head, first)
	e.open = head + whole
	return fmt.Sprintf(`"item_id":"%s","output_index":%d`, id, len(e.done))
}

func (e *responsesEncoder) finish(status string) {
	if e.open == "" {
		return
	}
	whole := fmt.Sprintf(`%s,"status":"%s"}`, e.open, status)
	e.event("response.output_item.done", `"output_index":%d,"item":%s`, len(e.done), whole)
	e.done, e.open = append(e.done, whole), ""
}

func (e *responsesEncoder) begin() {
	e.event("response.created", `"response":{"id":"%s","object":"response","status":"in_progress","output":[]}`, e.id)
}

func (e *responsesEncoder) reasoning(text, signature string) {
	whole := fmt.Sprintf(`"summary":[{"type":"summary_text","text":%s}],"encrypted_content":"%s"`, quote(text), signature)
	at := e.start("reasoning", "rs", `"summary":[]`, whole)
	e.event("response.reasoning_summary_part.added", `%s,"summary_index":0,"part":{"type":"summary_text","text":""}`, at)
	for word := range words(text) {
		e.event("response.reasoning_summary_text.delta", `%s,"summary_index":0,"delta":%s`, at, quote(word))
	}
}

func (e *responsesEncoder) text(text string) {
	whole := fmt.Sprintf(`"role":"assistant","content":[{"type":"output_text","text":%s,"annotations":[]}]`, quote(text))
	at := e.start("message", "msg", `"role":"assistant","content":[]`, whole)
	e.event("response.content_part.added",
		`%s,"content_index":0,"part":{"type":"output_text","text":"","annotations":[]}`, at)
	for word := range words(text) {
		e.event("response.output_text.delta", `%s,"content_index":0,"delta":%s`, at, quote(word))
	}
}

func (e *responsesEncoder) call(c ToolCall) {
	if e.customCall(c) {
		return
	}
	named := fmt.Sprintf(`"call_id":%s,"name":%s,"arguments":`, quote(c.ID), quote(c.Name))
	at := e.start("function_call", "fc", named+`""`, named+string(quote(c.Arguments)))
	for _, half := range halves(c.Arguments) {
		e.event("response.function_call_arguments.delta", `%s,"delta":%s`, at, quote(half))
	}
}

func (e *responsesEncoder) end(atLimit bool) {
	status, details := "completed", "null"
	if atLimit {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	e.finish(status)
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,`+
		`"total_tokens":%d}`,
		e.request.Tokens, e.request.cached, e.output, e.request.Tokens+e.output)
	e.event("response."+status,
		`"response":{"id":"%s","object":"response","status":"%s","incomplete_details":%s,"output":[%s],"usage":%s}`,
		e.id, status, details, strings.Join(e.done, ","), usage)
}
