package config

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// patch edits the document by the difference between two sets of settings.
func (d *document) patch(before, after *Config) (changed bool, err error) {
	was, err := encode(before)
	if err != nil {
		return false, err
	}
	now, err := encode(after)
	if err != nil || equal(was, now) {
		return false, err
	}
	top := d.top()
	if d.legacy() {
		dropLegacy(top, before)
		was, err = encode(before)
		if err != nil {
			return false, err
		}
	}
	e := editor{step: "  "}
	if len(top.Members) > 0 {
		if indent, ok := indentOf(top.Members[0].Name.BeforeExtra); ok && indent != "" {
			e.step = indent
		}
	}
	if member(top, "version") == nil {
		e.set(top, "version", &hujson.Value{Value: hujson.Int(version)}, e.step)
	}

	// Providers are matched by their slots, which the encoded settings lack.
	wasList, nowList := member(asObject(was), "providers"), member(asObject(now), "providers")
	list := asArray(member(top, "providers"))
	if list != nil && !equal(wasList, nowList) {
		e.providers(list, before.Providers, after.Providers, asArray(wasList), asArray(nowList))
		remove(asObject(was), "providers")
		remove(asObject(now), "providers")
	}
	e.merge(top, asObject(was), asObject(now), e.step)
	return true, nil
}

func encode(c *Config) (*hujson.Value, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(c); err != nil {
		return nil, err
	}
	v, err := hujson.Parse(buf.Bytes())
	return &v, err
}

// equal compares two values that encode made.
func equal(a, b *hujson.Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return bytes.Equal(a.Pack(), b.Pack())
}

// merge makes in doc the changes that lead from was, which may be nil, to now.
func (e editor) merge(doc, was, now *hujson.Object, indent string) {
	if was != nil {
		for _, m := range was.Members {
			if member(now, nameOf(m)) == nil {
				remove(doc, nameOf(m))
			}
		}
	}
	for _, m := range now.Members {
		key := nameOf(m)
		old, target := member(was, key), member(doc, key)
		switch {
		case equal(old, &m.Value):
		case asObject(target) != nil && asObject(&m.Value) != nil:
			e.merge(asObject(target), asObject(old), asObject(&m.Value), indent+e.step)
		case asArray(target) != nil && asArray(&m.Value) != nil:
			e.strings(asArray(target), asArray(&m.Value), indent+e.step)
		default:
			e.set(doc, key, &m.Value, indent)
		}
	}
}

// strings makes doc hold the strings of now. Those that stay keep their comments.
func (e editor) strings(doc, now *hujson.Array, indent string) {
	text := func(v hujson.Value) string {
		literal, _ := v.Value.(hujson.Literal)
		return literal.String()
	}
	kept := 0
	for kept < len(doc.Elements) {
		if kept < len(now.Elements) && text(doc.Elements[kept]) == text(now.Elements[kept]) {
			kept++
		} else {
			removeElement(doc, kept)
		}
	}
	for i := kept; i < len(now.Elements); i++ {
		e.add(doc, &now.Elements[i], indent)
	}
}

// providers patches the file's list. was and now are before and after, encoded.
func (e editor) providers(doc *hujson.Array, before, after []Provider, was, now *hujson.Array) {
	indent := e.step + e.step
	placed := make([]bool, len(after))
	for i, old := range slices.Backward(before) {
		j := slices.IndexFunc(after, func(p Provider) bool { return p.slot == old.slot })
		if j < 0 {
			removeElement(doc, old.slot-1)
			continue
		}
		placed[j] = true
		entry, wanted := asObject(&doc.Elements[old.slot-1]), asObject(&now.Elements[j])
		e.merge(entry, asObject(&was.Elements[i]), wanted, indent+e.step)
		// Write these out if the entry lacks them, since the change could alter what is
		// inferred for them.
		for _, key := range []string{"name", "api_style"} {
			v := member(wanted, key)
			if v != nil && member(entry, key) == nil {
				e.set(entry, key, v, indent+e.step)
			}
		}
	}
	for j := range after {
		if !placed[j] {
			e.add(doc, &now.Elements[j], indent)
		}
	}
}
