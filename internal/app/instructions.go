package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/agent"
	"cell/internal/agent/prompt"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// newGuidance reads a session's instructions and skills at the first call only,
// so that editing one does not alter the system message in mid-session.
func (a *App) newGuidance(w *workspace.Workspace) func() prompt.Guidance {
	return sync.OnceValue(func() prompt.Guidance {
		instructions, problems := prompt.ReadInstructions(w)
		for _, err := range problems {
			a.warnOnce(err.Error())
		}
		skills, _ := prompt.FindSkills(w) // /skills names the problems
		return prompt.Guidance{Instructions: instructions, Skills: skills}
	})
}

// instructor returns what a [guard] calls to send one agent the instructions of
// the folders that a plan touches. The transcript is the record of what was sent,
// so that it holds across restarts, compaction and undo.
func (a *App) instructor(l *live, transcript agent.Transcript, in *inbox) func(*tool.Plan) {
	return func(plan *tool.Plan) {
		paths := plan.Paths()
		if plan.Command != nil {
			paths = append(slices.Clip(paths), plan.Command.Dir)
		}
		for _, path := range paths {
			due, problems := prompt.Deeper(l.workspace, path, transcript.History())
			in.putOnce(due...)
			for _, err := range problems {
				a.warnOnce(err.Error())
			}
		}
	}
}

// Skills returns the skills that are on disk now, and why other files are not among them.
func (a *App) Skills() ([]prompt.Skill, []error) { return prompt.FindSkills(a.current().workspace) }

// LoadSkill adds a skill to the conversation, unless it is already there as it
// now reads.
func (a *App) LoadSkill(ctx context.Context, name string) (added bool, err error) {
	skills, _ := a.Skills()
	if len(skills) == 0 {
		return false, errors.New("there are no skills; /skills says where they go")
	}
	var names []string
	for _, s := range skills {
		names = append(names, s.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	if at < 0 {
		name = text.Head(name, 120)
		return false, fmt.Errorf("there is no skill %q; did you mean %s? /skills lists them", name, text.Nearest(name, names))
	}
	m := skills[at].Message()
	for _, had := range slices.Backward(a.current().History()) {
		if had.Kind == m.Kind && had.Ref == m.Ref {
			if had.Content == m.Content {
				return false, nil
			}
			break
		}
	}
	return true, a.Add(ctx, m)
}
