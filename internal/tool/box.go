package tool

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"cell/internal/chat"
)

// Box is the tools of one agent. They are asked for their specs once, and only
// when one is needed.
type Box struct {
	tools []Tool
	specs func() []chat.ToolSpec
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

// Specs returns the tools' definitions, which must not be changed.
func (b *Box) Specs() []chat.ToolSpec { return b.specs() }

// Find returns the tool of that name.
func (b *Box) Find(name string) (Tool, chat.ToolKind, error) {
	var names []string
	for i, spec := range b.specs() {
		if spec.Name == name {
			return b.tools[i], spec.Kind, nil
		}
		names = append(names, spec.Name)
	}
	known := cmp.Or(strings.Join(names, ", "), "none")
	return nil, chat.OtherTool, fmt.Errorf("there is no tool %q; the tools are: %s", name, known)
}

// Kind returns the kind of the tool of that name, if there is one.
func (b *Box) Kind(name string) chat.ToolKind {
	_, kind, _ := b.Find(name)
	return kind
}
