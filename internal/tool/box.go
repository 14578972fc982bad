package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/chat"
)

// Box is the tools of one agent. They are asked for their specs once, and only
// when one is needed.
type Box struct {
	tools []Tool
	specs func() []chat.ToolSpec
	// undeclared names a tool that may be called, though the model is not told of it.
	undeclared string
}

// NewBox keeps the tools in the order that the model is told of them.
func NewBox(tools ...Tool) *Box {
	return &Box{tools: tools, specs: sync.OnceValue(func() []chat.ToolSpec {
		specs := make([]chat.ToolSpec, len(tools))
		for i, t := range tools {
			specs[i] = t.Spec()
		}
		return specs
	})}
}

// Undeclaring returns the same tools, with the one of that name left out of [Box.Specs].
func (b *Box) Undeclaring(name string) *Box {
	return &Box{tools: b.tools, specs: b.specs, undeclared: name}
}

// Specs returns the definitions that the model is told of.
func (b *Box) Specs() []chat.ToolSpec {
	return slices.DeleteFunc(slices.Clone(b.specs()), func(s chat.ToolSpec) bool { return s.Name == b.undeclared })
}

// Spec returns the definition of the tool of that name.
func (b *Box) Spec(name string) (chat.ToolSpec, bool) {
	for _, spec := range b.specs() {
		if spec.Name == name {
			return spec, true
		}
	}
	return chat.ToolSpec{}, false
}

// Find returns the tool of that name.
func (b *Box) Find(name string) (Tool, error) {
	var names []string
	for i, spec := range b.specs() {
		if spec.Name == name {
			return b.tools[i], nil
		}
		if spec.Name != b.undeclared {
			names = append(names, spec.Name)
		}
	}
	return nil, fmt.Errorf("there is no tool %q; the tools are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}
