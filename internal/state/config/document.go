package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth keeps the recursive parser from exhausting the stack.
const maxDepth = 1000

// document is a hand-written JSON file as a tree that keeps its comments and layout.
type document struct {
	name     string
	text     []byte // UTF-8, with LF line ends
	crlf     bool
	root     hujson.Value
	warnings []string
}

// Standardize turns hand-written JSON, which may have a BOM, comments and
// trailing commas, into plain JSON with every value on its own line and column.
// A syntax error reads "name:line:column: cause".
func Standardize(name string, data []byte) ([]byte, error) {
	d, err := newDocument(name, data)
	if err != nil {
		return nil, err
	}
	if err := d.parse(); err != nil {
		return nil, err
	}
	d.root.Standardize()
	return d.root.Pack(), nil
}

// parseConfig parses a settings file. One that is empty, or all comments, counts as an
// empty object.
func parseConfig(name string, data []byte) (*document, error) {
	d, err := newDocument(name, data)
	if err != nil {
		return nil, err
	}
	if hujson.Extra(d.text).IsValid() {
		d.text = append(bytes.TrimLeft(d.text, "\n"), "{}\n"...)
	}
	if err := d.parse(); err != nil {
		return nil, err
	}
	if d.top() == nil {
		return nil, fmt.Errorf("%s: the settings must be an object, in { }", d.at(&d.root))
	}
	return d, nil
}

func newDocument(name string, data []byte) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d := &document{name: name, crlf: bytes.Contains(text, []byte("\r\n"))}
	d.text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(d.text, []byte("\n")) {
		d.text = append(d.text, '\n') // ends a last line comment
	}
	for i := 0; i < len(d.text); {
		r, size := utf8.DecodeRune(d.text[i:])
		if r == utf8.RuneError && size == 1 {
			return nil, fmt.Errorf("%s: invalid UTF-8: save the file as UTF-8", d.position(i))
		}
		i += size
	}
	return d, nil
}

func (d *document) parse() (err error) {
	if tooDeep(d.text) {
		return fmt.Errorf("%s: nested more than %d levels deep", d.name, maxDepth)
	}
	d.root, err = hujson.Parse(d.text)
	if err == nil {
		return nil
	}
	// The parser gives its position only as text, and counts columns in bytes.
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	offset := 0
	for range line - 1 {
		offset += bytes.IndexByte(d.text[offset:], '\n') + 1
	}
	offset += column - 1
	// The parser's own message would quote a bad value, which may hold a password.
	switch {
	case !strings.Contains(err.Error(), "invalid literal"):
		return fmt.Errorf("%s: %w", d.position(offset), errors.Unwrap(err))
	case bytes.HasPrefix(d.text[offset:], []byte(`"`)):
		return fmt.Errorf(`%s: invalid string: close it on the same line, and write a backslash as \\`, d.position(offset))
	}
	return fmt.Errorf("%s: not a number, true, false or null: put text and keys in double quotes", d.position(offset))
}

// tooDeep reports whether brackets, outside strings and comments, nest past maxDepth.
func tooDeep(text []byte) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		rest := text[i:]
		switch {
		case rest[0] == '{' || rest[0] == '[':
			depth++
		case rest[0] == '}' || rest[0] == ']':
			depth--
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(rest, []byte("//")):
			i += bytes.IndexByte(rest, '\n')
		case bytes.HasPrefix(rest, []byte("/*")):
			end := bytes.Index(rest[2:], []byte("*/"))
			if end < 0 {
				return false
			}
			i += end + 3
		}
	}
	return depth > maxDepth
}

func (d *document) pack() []byte {
	if d.crlf {
		return bytes.ReplaceAll(d.root.Pack(), []byte("\n"), []byte("\r\n"))
	}
	return d.root.Pack()
}

func (d *document) at(v *hujson.Value) string { return d.position(v.StartOffset) }

func (d *document) position(offset int) string {
	before := d.text[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("%s:%d:%d", d.name, line, column)
}

func (d *document) top() *hujson.Object { return asObject(&d.root) }

func asObject(v *hujson.Value) *hujson.Object {
	if v == nil {
		return nil
	}
	o, _ := v.Value.(*hujson.Object)
	return o
}

func asArray(v *hujson.Value) *hujson.Array {
	if v == nil {
		return nil
	}
	a, _ := v.Value.(*hujson.Array)
	return a
}

func nameOf(m hujson.ObjectMember) string {
	name := m.Name.Value.(hujson.Literal)
	if bytes.IndexByte(name, '\\') < 0 { // decoding every name for every key slows start-up
		return string(name[1 : len(name)-1])
	}
	return name.String()
}

// member returns the value of a key, or nil. Of two with one name, the last counts.
func member(o *hujson.Object, key string) *hujson.Value {
	if o == nil {
		return nil
	}
	for i, m := range slices.Backward(o.Members) {
		if nameOf(m) == key {
			return &o.Members[i].Value
		}
	}
	return nil
}
