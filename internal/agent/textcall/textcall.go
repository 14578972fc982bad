// Package textcall finds the calls that a model wrote as text at the end of its
// reply, as happens when a server does not know the model's own way to write them:
//
//	<function=read><parameter=path>a.txt</parameter></function>
//	<function=read>{"path": "a.txt"}</function>
//	<invoke name="read"><parameter name="path">a.txt</parameter></invoke>
//	<tool_call>{"name": "read", "arguments": {"path": "a.txt"}}</tool_call>
//	[TOOL_CALLS]read[ARGS]{"path": "a.txt"}
//
// A call that is only quoted is left alone, and one that is not whole is never
// completed. The time taken is linear in the text.
package textcall

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cell/internal/chat"
)

// Find returns the spec of the offered tool that a model means by a name.
type Find func(name string) (chat.ToolSpec, bool)

// Found is the calls that end a reply. It is zero if there are none.
type Found struct {
	Prose string          // the text before the calls
	Calls []chat.Function // the arguments of each are a JSON object
	// Earlier says that the prose holds further calls, which were not taken.
	Earlier bool
}

// Parse returns the calls that a reply ends in. An error means that it ends in a
// failed attempt at one, and tells the model what is wrong.
func Parse(reply string, find Find) (Found, error) {
	reply = strings.TrimRight(reply, space)
	body := unfence(strings.TrimLeft(reply, space))
	if startsJSON(body) {
		return parseBare(body, find)
	}
	if startsCall(body) {
		return scan(body, find)
	}
	return scan(reply, find)
}

var errJunk = errors.New("stray characters follow it")

// scan walks through the prose, trying each place where calls may start. It never
// goes back over what an attempt has read.
func scan(reply string, find Find) (Found, error) {
	lastClose, earlier := endOfLastClosingTag(reply), false
	for at := nextStart(reply, 0); at < len(reply); at = nextStart(reply, at) {
		prose := strings.TrimRight(reply[:at], space)
		p := &parser{rest: reply[at:], find: find}
		err := p.taggedCalls()
		switch {
		case err != nil && len(reply)-p.left < lastClose && lastClose < len(reply):
			at = lastClose // a faulty call, but with prose after it
		case err != nil:
			return Found{}, err
		case p.rest == "":
			return p.found(prose, earlier)
		case startsLine(reply, at) && !strings.ContainsFunc(p.rest, unicode.IsLetter):
			return Found{}, errJunk
		default:
			at = len(reply) - len(p.rest)
		}
		earlier = true
	}
	return Found{}, nil
}

// found checks that the calls name tools on offer. After prose, calls that name none are an example.
func (p *parser) found(prose string, earlier bool) (Found, error) {
	unknown := slices.IndexFunc(p.calls, func(c chat.Function) bool { return !p.offered(c) })
	switch {
	case unknown < 0:
		return Found{Prose: prose, Calls: p.calls, Earlier: earlier}, nil
	case prose != "" && !slices.ContainsFunc(p.calls, p.offered):
		return Found{}, nil
	}
	return Found{}, fmt.Errorf("there is no tool %.60q", p.calls[unknown].Name)
}

func (p *parser) offered(c chat.Function) bool {
	_, ok := p.find(c.Name)
	return ok
}
