package config

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
)

// maxWarnings is as many as anyone reads.
const maxWarnings = 50

// field is a value in a document, or the lack of one. Each reader stores into
// its target only if the value is good, and warns if it is there and bad.
type field struct {
	doc  *document
	path string
	v    *hujson.Value
}

func (f field) absent() bool { return f.v == nil || f.v.Value.Kind() == 'n' }

func (f field) get(key string) field {
	return field{f.doc, strings.TrimPrefix(f.path+"."+key, "."), member(asObject(f.v), key)}
}

func (f field) warn(format string, args ...any) {
	d := f.doc
	if len(d.warnings) < maxWarnings {
		d.warnings = append(d.warnings, fmt.Sprintf("%s: %s: %s", d.at(f.v), f.path, fmt.Sprintf(format, args...)))
	}
}

// warnNot warns that the value, if there is one, is not what it should be. It never
// quotes the value, which may be a secret.
func (f field) warnNot(what string) {
	if !f.absent() {
		f.warn("ignored, as it is not %s", what)
	}
}

// scalar returns the text of a string, a number or a boolean.
func (f field) scalar() (string, bool) {
	if f.absent() {
		return "", false
	}
	literal, ok := f.v.Value.(hujson.Literal)
	return literal.String(), ok
}

// word is scalar without surrounding space, and "" for anything else.
func (f field) word() string {
	s, _ := f.scalar()
	return strings.TrimSpace(s)
}

func (f field) text(to *string) {
	if f.absent() || f.v.Value.Kind() != '"' {
		f.warnNot("a string")
		return
	}
	*to, _ = f.scalar()
}

// name reads a string and trims the space around it. Names are shown in terminals and
// sent in headers, so control characters are refused.
func (f field) name(to *string) {
	s := *to
	f.text(&s)
	s = strings.TrimSpace(s)
	if strings.ContainsFunc(s, unicode.IsControl) {
		f.warnNot("one line of plain text")
		return
	}
	*to = s
}

func (f field) flag(to *bool) {
	switch strings.ToLower(f.word()) {
	case "true", "on", "yes", "1":
		*to = true
	case "false", "off", "no", "0":
		*to = false
	default:
		f.warnNot("true or false")
	}
}

func (f field) integer(to *int, low, high int) bool {
	n, err := strconv.ParseFloat(f.word(), 64)
	switch {
	case err == nil && n == math.Trunc(n) && float64(low) <= n && n <= float64(high):
		*to = int(n)
		return true
	case high == unlimited:
		f.warnNot(fmt.Sprintf("a whole number from %d up", low))
	default:
		f.warnNot(fmt.Sprintf("a whole number from %d to %d", low, high))
	}
	return false
}

const unlimited = math.MaxInt32

func (f field) amount(to *float64) bool {
	n, err := strconv.ParseFloat(f.word(), 64)
	if err == nil && n >= 0 && !math.IsInf(n, 0) {
		*to = n
		return true
	}
	f.warnNot("a number from 0 up")
	return false
}

func (f field) isObject() bool {
	if asObject(f.v) == nil {
		f.warnNot("an object")
		return false
	}
	return true
}

func (f field) members() iter.Seq2[string, field] {
	return func(yield func(string, field) bool) {
		if !f.isObject() {
			return
		}
		members := asObject(f.v).Members
		for i, m := range members {
			key := nameOf(m)
			if !yield(key, field{f.doc, f.path + "." + key, &members[i].Value}) {
				return
			}
		}
	}
}

func (f field) elements() []field {
	list := asArray(f.v)
	if list == nil {
		f.warnNot("a list")
		return nil
	}
	fields := make([]field, len(list.Elements))
	for i := range fields {
		fields[i] = field{f.doc, fmt.Sprintf("%s[%d]", f.path, i), &list.Elements[i]}
	}
	return fields
}

// list reads a list of strings. A lone string counts as a list of one, so that a deny
// rule written without brackets still denies.
func (f field) list() (list []string) {
	if s, ok := f.scalar(); ok && f.v.Value.Kind() == '"' {
		if s == "" {
			return nil
		}
		return []string{s}
	}
	for _, e := range f.elements() {
		if s, ok := e.scalar(); ok {
			list = append(list, s)
		} else {
			e.warnNot("a string")
		}
	}
	return list
}

func (f field) table() map[string]string {
	var table map[string]string
	for key, e := range f.members() {
		if s, ok := e.scalar(); ok {
			put(&table, key, s)
		} else {
			e.warnNot("a string")
		}
	}
	return table
}

func put[V any](m *map[string]V, key string, v V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = v
}
