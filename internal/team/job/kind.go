package job

import (
	"cmp"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// Kind is what an agent's file gives a child. A job keeps a copy, so that what was
// approved is what runs, and resumes, whatever becomes of the file.
type Kind struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt,omitempty"`
	// Tools is nil for all of them. Commands, if any, are the only ones that exec may run.
	Tools    []string `json:"tools,omitzero"`
	Commands []string `json:"commands,omitempty"`
	// Model is a wish, which is looked for at the child's provider when it starts.
	Model        string      `json:"model,omitempty"`
	Think        *chat.Think `json:"think,omitempty"`
	MaxRounds    int         `json:"max_rounds,omitempty"`
	ReadOnly     bool        `json:"read_only,omitempty"`
	OwnWorkspace bool        `json:"own_workspace,omitempty"`
	// Ignored names what its file asks for and does not get.
	Ignored string `json:"ignored,omitempty"`
}

// Has reports whether a child of this kind may use a tool.
func (k *Kind) Has(tool string) bool { return k.Tools == nil || slices.Contains(k.Tools, tool) }

// changesNothing reports whether there is a kind, and it leaves a child no way to change a file.
func (k *Kind) changesNothing() bool {
	return k != nil && (k.ReadOnly || !slices.ContainsFunc([]string{"write", "edit", "exec"}, k.Has))
}

// workspace is the one that the kind asks for, if any.
func (k *Kind) workspace() string {
	if k != nil && k.OwnWorkspace {
		return Own
	}
	return ""
}

// kind returns the kind that a child's agent field names, or nil.
func (p Planner) kind(o object) *Kind {
	name := text.Head(o.text("agent"), longestName)
	if name == "" {
		return nil
	}
	var names []string
	if p.Kinds != nil {
		for _, k := range p.Kinds() {
			if strings.EqualFold(k.Name, name) {
				return &k
			}
			names = append(names, k.Name)
		}
	}
	o.fail("agent", "there is no agent %q; the agents are: %s", name,
		cmp.Or(text.Excerpt(strings.Join(names, ", "), 600), "none, so leave it out"))
	return nil
}
