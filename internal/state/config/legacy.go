package config

import (
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// legacyKeys are the top-level keys of cell.cpp's two shapes from before the
// list of providers: a list of models, or one model laid out flat.
func legacyKeys() []string {
	return []string{"models", "provider", "model", "base", "key", "proxy"}
}

func (d *document) legacy() bool {
	top := d.top()
	if asArray(member(top, "providers")) != nil {
		return false
	}
	flat := member(top, "provider") != nil || member(top, "base") != nil || member(top, "model") != nil
	return flat || asArray(member(top, "models")) != nil
}

// decodeLegacy makes a provider of each distinct endpoint, named after its style.
func (c *Config) decodeLegacy(top field) {
	entries, current := []field{top}, 0
	models := top.get("models")
	if asArray(models.v) != nil {
		entries = slices.DeleteFunc(models.elements(), func(f field) bool { return !f.isObject() })
		top.get("current_model").integer(&current, 0, max(len(entries)-1, 0))
	}
	for i, f := range entries {
		p := decodeProvider(f, "provider")
		same := slices.IndexFunc(c.Providers, func(q Provider) bool {
			q.Name = p.Name
			return reflect.DeepEqual(p, q)
		})
		if same < 0 {
			same, p.Name = len(c.Providers), c.FreeName(p.Style)
			c.Providers = append(c.Providers, p)
		}
		if i == current {
			c.CurrentProvider = c.Providers[same].Name
			f.get("model").name(&c.CurrentModel)
		}
	}
}

// dropLegacy removes the old shape's keys from the document, and their values from
// before, so that the patch writes them again in the current shape.
func dropLegacy(top *hujson.Object, before *Config) {
	for _, key := range append(legacyKeys(), "current_model") {
		remove(top, key)
	}
	before.Providers, before.CurrentProvider, before.CurrentModel = nil, "", ""
}
