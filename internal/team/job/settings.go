package job

import (
	"cmp"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

func (p Planner) settings(o object) Settings {
	s := Settings{Provider: o.text("provider"), Model: o.text("model")}
	if s.Provider != "" && p.Config.Provider(s.Provider) == nil {
		var names []string
		for _, known := range p.Config.Providers {
			names = append(names, known.Name)
		}
		o.fail("provider", "unknown provider %.40q; the providers are: %s", s.Provider,
			cmp.Or(strings.Join(names, ", "), "none"))
	}
	if word := o.text("think"); word != "" {
		level, err := chat.ParseThink(text.Head(word, 40))
		s.Think = &level
		if err != nil {
			o.fail("think", "%v", err)
		}
	}
	return s
}

func (p Planner) sessionProvider() string {
	if current := p.Config.Current(); current != nil {
		return current.Name
	}
	return ""
}

// inherit takes each setting from the first layer that has it. A model belongs to
// its provider, so a change of provider leaves it behind.
func (p Planner) inherit(layers ...Settings) (s Settings) {
	for _, layer := range slices.Backward(layers) {
		if layer.Provider != "" && layer.Provider != cmp.Or(s.Provider, p.sessionProvider()) {
			s.Model = ""
		}
		s = Settings{cmp.Or(layer.Provider, s.Provider), cmp.Or(layer.Model, s.Model), cmp.Or(layer.Think, s.Think)}
	}
	return s
}
