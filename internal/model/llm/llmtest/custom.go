package llmtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// responsesTool is a function, or a custom tool, which takes plain text. Scripts
// and requests show that text as the arguments {"input": text}.
type responsesTool struct {
	function
	Type   string `json:"type"`
	Strict *bool  `json:"strict"`
}

func (r *Request) addResponsesTool(t responsesTool) error {
	switch {
	case t.Type == "function":
		r.addTool(t.Name, t.Description, t.Parameters)
	case t.Type != "custom":
		return fmt.Errorf("tool %q has the unknown type %q", t.Name, t.Type)
	case t.Parameters != nil || t.Strict != nil:
		return fmt.Errorf("the custom tool %q takes neither parameters nor strict", t.Name)
	default:
		r.addTool(t.Name, t.Description, json.RawMessage("{}"))
		r.CustomTools = append(r.CustomTools, t.Name)
	}
	return nil
}

// checkOutputTypes wants each output to be of its call's type.
func checkOutputTypes(items []item) error {
	types := map[string]string{}
	for _, it := range items {
		callType, isOutput := strings.CutSuffix(it.Type, "_output")
		if !isOutput {
			types[it.CallID] = it.Type
		} else if made, ok := types[it.CallID]; ok && made != callType {
			return fmt.Errorf("the %s %q is answered by a %s", made, it.CallID, it.Type)
		}
	}
	return nil
}

func (m *Message) addCustomCall(it item) error {
	switch {
	case it.ID != "" && !strings.HasPrefix(it.ID, "ctc"):
		return fmt.Errorf("invalid item id %q: expected an id that begins with 'ctc'", it.ID)
	case it.Input == nil || it.Arguments != "":
		return fmt.Errorf("the custom_tool_call %q needs input, and takes no arguments", it.CallID)
	}
	m.Calls = append(m.Calls, ToolCall{it.CallID, it.Name, fmt.Sprintf(`{"input":%s}`, quote(*it.Input))})
	return nil
}

// customCall streams a call, and reports true, if its tool was declared as custom.
func (e *responsesEncoder) customCall(c ToolCall) bool {
	if !slices.Contains(e.request.CustomTools, c.Name) {
		return false
	}
	arguments := struct{ Input string }{c.Arguments}
	_ = json.Unmarshal([]byte(c.Arguments), &arguments) // what is not JSON is the text itself
	named := fmt.Sprintf(`"call_id":%s,"name":%s,"input":`, quote(c.ID), quote(c.Name))
	at := e.start("custom_tool_call", "ctc", named+`""`, named+string(quote(arguments.Input)))
	for _, half := range halves(arguments.Input) {
		e.event("response.custom_tool_call_input.delta", `%s,"delta":%s`, at, quote(half))
	}
	return true
}
