package tool

import (
	"encoding/json"
	"strconv"

	"cell/internal/chat"
)

// Param is one property of a tool's schema.
type Param struct {
	Name     string   `json:"-"`
	Hidden   bool     `json:"-"` // it is taken, but not worth its place in the schema
	Required bool     `json:"-"`
	Type     string   `json:"type"`
	Enum     []string `json:"enum,omitempty"`
	Doc      string   `json:"description,omitempty"`
	Items    *Param   `json:"items,omitempty"` // of an array
	// Properties are those of an object. Some services reject an object with none.
	Properties properties `json:"properties,omitempty"`
}

// properties keep their order, because models write arguments in the order of the schema.
type properties []Param

func (params properties) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for i, p := range params {
		if i > 0 {
			object = append(object, ',')
		}
		property, err := json.Marshal(p)
		if err != nil {
			return nil, err
		}
		object = append(append(strconv.AppendQuote(object, p.Name), ':'), property...)
	}
	return append(object, '}'), nil
}

// NewSpec describes a tool.
func NewSpec(kind chat.ToolKind, name, description string, params ...Param) chat.ToolSpec {
	schema := struct {
		Type       string     `json:"type"`
		Properties properties `json:"properties"`
		Required   []string   `json:"required,omitempty"`
	}{Type: "object", Properties: properties{}}
	types := map[string]string{}
	for _, p := range params {
		types[p.Name] = p.Type
		if !p.Hidden {
			schema.Properties = append(schema.Properties, p)
		}
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	data, _ := json.Marshal(schema) // strings only: cannot fail
	return chat.ToolSpec{Name: name, Description: description, Schema: data, Kind: kind, Parameters: types}
}
