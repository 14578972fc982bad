package responses

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// A custom tool takes plain text, which spares the model JSON's escapes. Outside
// this package its call has the arguments {"input": text}, so any style can replay it.
type customArguments struct {
	Input string `json:"input"`
}

// takesCustom reports whether the service has custom tools, as OpenAI's own does from GPT-5 on.
func (d *dialect) takesCustom() bool {
	version, isGPT := strings.CutPrefix(d.Model, "gpt-")
	return d.On("api.openai.com") && isGPT && version >= "5" && version[0] <= '9'
}

func (d *dialect) customTool(t chat.ToolSpec) any {
	if !slices.Contains(d.custom, t.Name) {
		d.custom = append(d.custom, t.Name)
	}
	return struct {
		Type        string `json:"type"`
		Name        string `json:"name"`
		Description string `json:"description"`
	}{"custom", t.Name, t.Description}
}

// callItem returns a call as a request takes it. An item's id ties it to its
// reasoning, and is rejected without it, or on an item of the other type.
func (d *dialect) callItem(c *chat.Call, reasoned bool) item {
	call, idStart := item{Type: "function_call", CallID: c.ID, Name: c.Name, Arguments: c.Arguments}, `"fc`
	if input, ok := d.customInput(c); ok {
		call, idStart = item{Type: "custom_tool_call", CallID: c.ID, Name: c.Name, Input: &input}, `"ctc`
	}
	if reasoned && strings.HasPrefix(string(c.Signed), idStart) {
		call.ID = c.Signed
	}
	return call
}

// customInput returns the text of a call to a custom tool, if that is all its arguments hold.
func (d *dialect) customInput(c *chat.Call) (string, bool) {
	if !slices.Contains(d.custom, c.Name) {
		return "", false
	}
	var arguments customArguments
	decoder := json.NewDecoder(strings.NewReader(c.Arguments))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&arguments)
	return arguments.Input, err == nil
}

// customCall takes a finished item, unless the output limit cut it short.
func (a *assembler) customCall(item gjson.Result) {
	if item.Get("status").Str == "incomplete" {
		return
	}
	a.lastCall = a.NewCall(item.Get("call_id").Str, item.Get("name").Str)
	a.lastCall.Arguments.Write(llm.Raw(customArguments{item.Get("input").Str}))
	id := item.Get("id").Str
	if strings.HasPrefix(id, "ctc") && len(id) <= 64 {
		a.lastCall.Signed = llm.Raw(id)
	}
}
