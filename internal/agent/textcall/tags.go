package textcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cell/internal/chat"
)

// The marks that start a call, or a list of calls.
const (
	functionTag = "<function="
	invokeTag   = "<invoke name="
	listMark    = "[TOOL_CALLS]"
)

// longestName bounds the search for the end of a tool's or a parameter's name.
const longestName = 200

// wrappers are the tags that models put around calls.
func wrappers() [4]string {
	return [...]string{"tool_call", "tool_calls", "function_calls", "minimax:tool_call"}
}

var (
	errUnclosed  = errors.New("it is not closed")
	errMalformed = errors.New("its tags are not in order")
)

// parser reads calls from the start of rest.
type parser struct {
	rest  string
	find  Find
	calls []chat.Function
	left  int // the length of rest when the latest call began
}

// eat passes over a token and the space after it, if the token comes next.
func (p *parser) eat(token string) bool {
	rest, ok := strings.CutPrefix(p.rest, token)
	if ok {
		p.rest = strings.TrimLeft(rest, space)
	}
	return ok
}

// eatWrapper passes over a wrapper's tag that starts with start, and returns its name.
func (p *parser) eatWrapper(start string) string {
	for _, name := range wrappers() {
		if p.eat(start + name + ">") {
			return name
		}
	}
	return ""
}

func (p *parser) at(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(p.rest, prefix) {
			return true
		}
	}
	return false
}

// name reads up to and including the > that ends a tag, and returns what came before, unquoted.
func (p *parser) name() (string, bool) {
	name, _, ok := strings.Cut(p.rest[:min(len(p.rest), longestName)], ">")
	if !ok {
		return "", false
	}
	p.rest = p.rest[len(name)+1:]
	name = strings.Trim(name, ` "'`)
	return name, name != "" && !strings.ContainsAny(name, space+`<"`)
}

// word reads a name that is not in a tag.
func (p *parser) word() string {
	word := p.rest[:min(len(p.rest), longestName)]
	if end := strings.IndexAny(word, space+"[{<"); end >= 0 {
		word = word[:end]
	}
	p.eat(word)
	return word
}

// startsCall reports whether s starts with an attempt at a call: a mark, and then
// what a call goes on with, or nothing. A sentence about the mark is no attempt.
func startsCall(s string) bool {
	p := &parser{rest: s}
	switch {
	case p.eatWrapper("<") != "":
		word := p.word() // some models put the tool's name first
		return word == "" && p.rest == "" || p.at("{", "[", "<") && !p.at("</")
	case p.eat(listMark):
		word := p.word()
		return word == "" && p.rest == "" || p.at("{", "[")
	case p.eat(functionTag), p.eat(invokeTag):
		if _, ok := p.name(); !ok {
			return len(p.rest) < longestName && !strings.Contains(p.rest, " ")
		}
		p.eat("")
		return p.rest == "" || p.at("{", "<")
	}
	return false
}

// endOfLastClosingTag returns 0 if s has no tag that closes a call.
func endOfLastClosingTag(s string) (end int) {
	names := wrappers()
	for _, name := range append(names[:], "function", "invoke") {
		tag := "</" + name + ">"
		if at := strings.LastIndex(s, tag); at >= 0 {
			end = max(end, at+len(tag))
		}
	}
	return end
}

// taggedCalls reads calls for as long as only space comes between them.
func (p *parser) taggedCalls() error {
	for startsCall(p.rest) {
		p.left = len(p.rest)
		var err error
		switch wrapper := p.eatWrapper("<"); {
		case wrapper != "":
			err = p.wrapped(wrapper)
		case p.eat(listMark):
			err = p.listed()
		default:
			err = p.element()
			p.eatWrapper("</") // a server may have swallowed the opening tag
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wrapped reads the calls inside a wrapper, and its closing tag.
func (p *parser) wrapped(wrapper string) error {
	for {
		read := p.element
		if p.at("{", "[") {
			read = p.jsonCalls
		}
		if err := read(); err != nil {
			return err
		}
		if p.eat("</" + wrapper + ">") {
			return nil
		}
	}
}

// listed reads what follows [TOOL_CALLS]: calls in JSON, or a name and its arguments.
func (p *parser) listed() error {
	name := p.word()
	if name == "" {
		return p.jsonCalls()
	}
	if p.eat("[CALL_ID]") {
		p.word()
	}
	p.eat("[ARGS]")
	return p.jsonArguments(name)
}

// element reads one <function> or <invoke>.
func (p *parser) element() error {
	var opening, closing string
	switch {
	case p.eat(functionTag):
		opening, closing = "<parameter=", "</function>"
	case p.eat(invokeTag):
		opening, closing = "<parameter name=", "</invoke>"
	default:
		return p.fault()
	}
	name, ok := p.name()
	if !ok {
		return p.fault()
	}
	p.eat("")
	var err error
	if p.at("{") {
		err = p.jsonArguments(name)
	} else {
		err = p.parameters(name, opening)
	}
	if err == nil && !p.eat(closing) {
		return p.fault()
	}
	return err
}

// fault is the error for a tag that should have come next.
func (p *parser) fault() error {
	if !strings.Contains(p.rest, ">") {
		return errUnclosed
	}
	return errMalformed
}

// parameters reads a call's <parameter> tags, and keeps the call.
func (p *parser) parameters(tool, opening string) error {
	spec, _ := p.find(tool)
	arguments := map[string]json.RawMessage{}
	for p.eat(opening) {
		name, ok := p.name()
		if !ok {
			return p.fault()
		}
		value, rest, closed := strings.Cut(p.rest, "</parameter>")
		if !closed || strings.Contains(value, opening) {
			return fmt.Errorf("the parameter %q is not closed", name)
		}
		if arguments[name] != nil {
			return fmt.Errorf("the parameter %q is given twice", name)
		}
		arguments[name] = typed(withoutLayout(name, value), spec.Parameters[name])
		p.rest = strings.TrimLeft(rest, space)
	}
	p.calls = append(p.calls, chat.Function{Name: tool, Arguments: encode(arguments)})
	return nil
}

// withoutLayout removes the two line ends that put a value on lines of its own.
func withoutLayout(name, value string) string {
	if strings.HasSuffix(name, "path") {
		return strings.Trim(value, "\r\n")
	}
	for _, newline := range []string{"\n", "\r\n"} {
		if inner, ok := strings.CutPrefix(value, newline); ok {
			return strings.TrimSuffix(inner, newline)
		}
	}
	return value
}

// typed turns a parameter's text into JSON. It is a string unless the tool declares another type.
func typed(value, declared string) json.RawMessage {
	if declared == "boolean" {
		value = strings.ToLower(value)
	}
	if declared != "" && declared != "string" && json.Valid([]byte(value)) {
		return json.RawMessage(value)
	}
	return json.RawMessage(encode(value))
}
