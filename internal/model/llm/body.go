package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"cell/internal/chat"
)

// Field is a member of a request.
type Field struct {
	Name  string
	Value any
	Need  Need
}

// Need says what to do when a server rejects a field.
type Need int

// The needs.
const (
	Required Need = iota // fail
	Optional             // leave it out
	Wanted               // leave it out and say so, because it carries the think level
)

// Must returns a field that the request cannot do without.
func Must(name string, value any) Field { return Field{name, value, Required} }

// May returns a field that is left out for a server that rejects it.
func May(name string, value any) Field { return Field{name, value, Optional} }

// Want returns a field that carries the think level.
func Want(name string, value any) Field { return Field{name, value, Wanted} }

// encode returns the request's body in pieces, the largest of which are shared
// with earlier requests. It lowers req's output limit to what the server takes.
func (c *client) encode(req *Request) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	req.MaxOutput = min(req.MaxOutput, cmp.Or(c.ceiling, req.MaxOutput))

	var extra map[string]json.RawMessage
	if len(c.ExtraBody) > 0 {
		if err := json.Unmarshal(c.ExtraBody, &extra); err != nil {
			return nil, &Error{
				Message: "the extra_body of " + c.Provider + " is not a JSON object",
				Hint:    "correct it in config.json",
			}
		}
	}
	members := map[string]any{"model": c.Model}
	for _, f := range c.dialect.Fields(*req) {
		if !slices.Contains(c.rejected, f.Name) {
			members[f.Name] = f.Value
		}
	}
	for name, value := range extra {
		members[name] = value
	}
	// A null in extra_body removes that member. It cannot replace the conversation or turn
	// streaming off.
	maps.DeleteFunc(members, func(name string, _ any) bool { return string(extra[name]) == "null" || name == c.wire.List })
	members["stream"] = true
	head, err := appendJSON(nil, members)
	if err != nil {
		return nil, err
	}
	body := [][]byte{head[:len(head)-1]}

	_, overridden := extra["tools"]
	if len(req.Tools) > 0 && !overridden {
		tools, err := c.tools.encode(req.Tools, c.dialect)
		if err != nil {
			return nil, err
		}
		body = append(body, []byte(`,"tools":`), tools)
	}
	items, err := c.history.encode(req.Messages, c.dialect)
	return slices.Concat(body, [][]byte{[]byte(`,"` + c.wire.List + `":[`)}, items, [][]byte{[]byte("]}")}), err
}

// encodedTools keeps the definitions that were last sent.
type encodedTools struct {
	specs []chat.ToolSpec
	bytes []byte
}

func (t *encodedTools) encode(specs []chat.ToolSpec, d Dialect) ([]byte, error) {
	if slices.EqualFunc(specs, t.specs, func(a, b chat.ToolSpec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}) {
		return t.bytes, nil
	}
	tools := make([]any, len(specs))
	for i, spec := range specs {
		if len(spec.Schema) == 0 {
			spec.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools[i] = d.Tool(spec)
	}
	encoded, err := appendJSON(nil, tools)
	if err == nil {
		*t = encodedTools{slices.Clone(specs), encoded}
	}
	return encoded, err
}

// appendJSON appends v as JSON. It does not escape <, > and &, which source code is
// full of.
func appendJSON(dst []byte, v any) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return dst, fmt.Errorf("encoding the request: %w", err)
	}
	return buf.Bytes()[:buf.Len()-1], nil
}
