package tool

import (
	"encoding/json"
	"strconv"

	"cell/internal/chat"
)

// Param is one property of a tool's flat schema.
type Param struct {
	Name     string   `json:"-"`
	Required bool     `json:"-"`
	Type     string   `json:"type"`
	Enum     []string `json:"enum,omitempty"`
	Doc      string   `json:"description,omitempty"`
	Items    *Param   `json:"items,omitempty"` // of an array
}

// NewSpec describes a tool. Parameters keep their order, because models write
// arguments in the order of the schema.
func NewSpec(name, description string, params ...Param) chat.ToolSpec {
	schema := []byte(`{"type":"object","properties":{`)
	var required []string
	for i, p := range params {
		if i > 0 {
			schema = append(schema, ',')
		}
		property, _ := json.Marshal(p) // strings only: cannot fail
		schema = append(append(strconv.AppendQuote(schema, p.Name), ':'), property...)
		if p.Required {
			required = append(required, p.Name)
		}
	}
	schema = append(schema, '}')
	if len(required) > 0 {
		names, _ := json.Marshal(required)
		schema = append(append(schema, `,"required":`...), names...)
	}
	return chat.ToolSpec{Name: name, Description: description, Schema: append(schema, '}')}
}
