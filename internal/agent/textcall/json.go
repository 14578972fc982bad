package textcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
)

var (
	errNotJSON  = errors.New("its JSON is not valid")
	errNotACall = errors.New(`it must hold just a "name", and an object of "arguments"`)
)

// startsJSON reports whether s starts with an object, or an array of them.
func startsJSON(s string) bool {
	p := &parser{rest: s}
	p.eat("[")
	return p.at("{")
}

// parseBare reads a reply that starts with JSON. With no tag to say so, it is a
// call only if it names a tool on offer and gives arguments. Other JSON is an answer.
func parseBare(reply string, find Find) (Found, error) {
	first := gjson.Parse(strings.TrimLeft(reply, "["+space)) // gjson reads what it can of broken JSON
	if function := first.Get("function"); function.IsObject() {
		first = function
	}
	_, offered := find(first.Get("name").Str)
	hasArguments := first.Get("arguments").Exists() ||
		first.Get("parameters").Exists() && !first.Get("description").Exists() // which is a tool's definition
	if !offered || !hasArguments {
		return scan(reply, find)
	}
	p := &parser{rest: reply, find: find}
	for startsJSON(p.rest) {
		if err := p.jsonCalls(); err != nil {
			return Found{}, err
		}
		p.eat(",")
	}
	p.eatWrapper("</")
	switch {
	case p.rest == "":
		return p.found("", false)
	case strings.Trim(p.rest, `}]"`+space) == "":
		return Found{}, errJunk
	}
	return scan(reply, find)
}

// value reads a JSON object or array. Raw line ends and tabs in its strings are spelled out.
func (p *parser) value() (gjson.Result, error) {
	if !p.at("{", "[") {
		return gjson.Result{}, p.fault()
	}
	var value []byte
	depth, inString, escaped := 0, false, false
	for i := range len(p.rest) {
		c := p.rest[i]
		switch {
		case escaped:
			escaped = false
		case inString && (c == '\n' || c == '\r' || c == '\t'):
			value = fmt.Appendf(value, `\u%04x`, c)
			continue
		case c == '"':
			inString = !inString
		case inString:
			escaped = c == '\\'
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		}
		value = append(value, c)
		if depth > 0 {
			continue
		}
		if !json.Valid(value) {
			return gjson.Result{}, errNotJSON
		}
		p.rest = strings.TrimLeft(p.rest[i+1:], space)
		return gjson.ParseBytes(value), nil
	}
	return gjson.Result{}, errUnclosed
}

// jsonArguments reads the arguments of a call whose name came before, and keeps the call.
func (p *parser) jsonArguments(name string) error {
	arguments, err := p.value()
	if err != nil {
		return err
	}
	return p.keep(name, arguments)
}

// jsonCalls reads one call in JSON, or an array of them.
func (p *parser) jsonCalls() error {
	value, err := p.value()
	if err != nil {
		return err
	}
	calls := value.Array() // an object is an array of one
	if len(calls) == 0 {
		return errNotACall
	}
	for _, call := range calls {
		if function := call.Get("function"); function.IsObject() {
			call = function
		}
		if err := p.jsonCall(call); err != nil {
			return err
		}
	}
	return nil
}

// jsonCall refuses a member that it does not know, which may be an argument out of place.
func (p *parser) jsonCall(call gjson.Result) error {
	var names, arguments []gjson.Result
	for key, value := range call.ForEach {
		switch {
		case key.Str == "name":
			names = append(names, value)
		case slices.Contains([]string{"arguments", "parameters", "args", "input"}, key.Str):
			arguments = append(arguments, value)
		case key.Str != "id" && key.Str != "type":
			return errNotACall
		}
	}
	if len(names) != 1 || len(arguments) > 1 {
		return errNotACall
	}
	if len(arguments) == 0 {
		return p.keep(names[0].Str, gjson.Parse("{}"))
	}
	return p.keep(names[0].Str, arguments[0])
}

// keep adds a call, whose arguments are an object or a string that holds one.
func (p *parser) keep(name string, arguments gjson.Result) error {
	if arguments.Type == gjson.String && json.Valid([]byte(arguments.Str)) {
		arguments = gjson.Parse(arguments.Str)
	}
	if name == "" || !arguments.IsObject() {
		return errNotACall
	}
	p.calls = append(p.calls, chat.Function{Name: name, Arguments: arguments.Raw})
	return nil
}

// encode leaves < and > alone, since the model is shown its call again.
func encode[T string | map[string]json.RawMessage](value T) string {
	var out strings.Builder
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	_ = e.Encode(value) // strings and valid JSON always encode
	return strings.TrimSuffix(out.String(), "\n")
}
