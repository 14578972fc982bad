package config

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// editor changes a document in the document's own layout. The library's patching
// leaves new members unindented, and its formatter would rewrite every line and
// add trailing commas that cell.cpp cannot read.
//
// In the tree, the space and comments before an item belong to that item, so a
// comment at the end of a line hangs on the item that follows.
type editor struct {
	step string // one level of indentation
}

// set replaces a key's value, or appends the key.
func (e editor) set(o *hujson.Object, key string, v *hujson.Value, indent string) {
	old := member(o, key)
	if old != nil {
		old.Value = e.laidOut(v, indent)
		return
	}
	var last, lastValue *hujson.Value
	n := len(o.Members)
	if n > 0 {
		last, lastValue = &o.Members[n-1].Name, &o.Members[n-1].Value
	}
	m := hujson.ObjectMember{
		Name: hujson.Value{Value: hujson.String(key), BeforeExtra: e.makeRoom(last, &o.AfterExtra, indent)},
		Value: hujson.Value{
			Value:       e.laidOut(v, indent),
			BeforeExtra: hujson.Extra(" "),
			AfterExtra:  trailingComma(lastValue),
		},
	}
	o.Members = append(o.Members, m)
}

// add appends an element.
func (e editor) add(a *hujson.Array, v *hujson.Value, indent string) {
	var last *hujson.Value
	n := len(a.Elements)
	if n > 0 {
		last = &a.Elements[n-1]
	}
	a.Elements = append(a.Elements, hujson.Value{
		Value:       e.laidOut(v, indent),
		BeforeExtra: e.makeRoom(last, &a.AfterExtra, indent),
		AfterExtra:  trailingComma(last),
	})
}

// makeRoom returns what goes before a new last item. It takes over the comments
// in closing, the text before the closing bracket, so that they stay where they are.
func (e editor) makeRoom(last *hujson.Value, closing *hujson.Extra, indent string) hujson.Extra {
	outer, multiline := indentOf(*closing)
	if !multiline {
		outer = strings.TrimSuffix(indent, e.step)
	}
	if last != nil {
		own, ok := indentOf(last.BeforeExtra)
		if !ok && !multiline {
			return hujson.Extra(" ")
		}
		if ok {
			indent = own
		}
	}
	comments := string(bytes.TrimRight(*closing, " \t\n"))
	*closing = hujson.Extra("\n" + outer)
	return hujson.Extra(comments + "\n" + indent)
}

// trailingComma gives a new last item a comma if the one before it had one. The
// tree marks that with an AfterExtra that is not nil.
func trailingComma(last *hujson.Value) hujson.Extra {
	if last == nil || last.AfterExtra == nil {
		return nil
	}
	return hujson.Extra{}
}

func (e editor) laidOut(v *hujson.Value, indent string) hujson.ValueTrimmed {
	var buf bytes.Buffer
	_ = json.Indent(&buf, v.Pack(), indent, e.step) // v is encoding/json's own output
	indented, _ := hujson.Parse(buf.Bytes())
	return indented.Value
}

// indentOf returns the indentation that extra ends in, if it starts a new line.
func indentOf(extra hujson.Extra) (string, bool) {
	rest := bytes.TrimRight(extra, " \t")
	return string(extra[len(rest):]), bytes.HasSuffix(rest, []byte("\n"))
}

func remove(o *hujson.Object, key string) {
	for i, m := range slices.Backward(o.Members) {
		if nameOf(m) != key {
			continue
		}
		next := &o.AfterExtra
		if i+1 < len(o.Members) {
			next = &o.Members[i+1].Name.BeforeExtra
		} else if i > 0 {
			o.Members[i-1].Value.AfterExtra = trailingComma(&o.Members[i].Value)
		}
		keepComments(o.Members[i].Name.BeforeExtra, next)
		o.Members = slices.Delete(o.Members, i, i+1)
	}
}

func removeElement(a *hujson.Array, i int) {
	next := &a.AfterExtra
	if i+1 < len(a.Elements) {
		next = &a.Elements[i+1].BeforeExtra
	} else if i > 0 {
		a.Elements[i-1].AfterExtra = trailingComma(&a.Elements[i])
	}
	keepComments(a.Elements[i].BeforeExtra, next)
	a.Elements = slices.Delete(a.Elements, i, i+1)
}

// keepComments hands the comments before a removed item on to what follows it.
func keepComments(gone hujson.Extra, next *hujson.Extra) {
	comments := bytes.TrimRight(gone, " \t\n")
	if len(comments) == 0 {
		return
	}
	if !bytes.HasPrefix(*next, []byte("\n")) {
		comments = gone // keep the newline that ends a line comment
	}
	*next = slices.Concat(comments, *next)
}
