package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/agent/inbox"
	"cell/internal/agent/prompt"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// Guide gives a session's agents their instructions and skills.
type Guide struct {
	session *Session
	// listed reads the skills at its first call only, so that editing one does not
	// alter the system message in mid-session.
	listed func() []prompt.Skill
}

func newGuide(s *Session) *Guide {
	g := &Guide{session: s}
	g.listed = sync.OnceValue(func() []prompt.Skill {
		skills, _ := g.Skills() // /skills names the problems
		skills, err := prompt.Offered(skills)
		if err != nil {
			s.app.warnOnce(err.Error())
		}
		return skills
	})
	return g
}

// guidance is what the system message holds. A child cannot delegate, so it is told of no agents.
func (g *Guide) guidance(forChild bool) prompt.Guidance {
	guidance := prompt.Guidance{Instructions: g.session.Instructions.Standing().Loaded, Skills: g.listed()}
	if !forChild {
		guidance.Agents = g.session.Instructions.Agents()
	}
	return guidance
}

// instruct is the wrapper that sends an agent the instructions of the folders that
// a call touches. The transcript is the record of what was sent, so that it holds
// across restarts, compaction and undo.
func (g *Guide) instruct(ws *workspace.Workspace, transcript agent.Transcript, in *inbox.Inbox) call.Wrapper {
	return func(_ context.Context, c *call.Call, next call.Next) (tool.Result, error) {
		paths := c.Plan.Effects.Paths()
		if command := c.Plan.Effects.Command; command != nil {
			paths = append(paths, command.Dir)
		}
		for _, path := range paths {
			due, leftOut := g.session.Instructions.latest().Deeper(ws.Original(path), transcript.History())
			if len(due) > 0 {
				in.Put(due...)
			}
			g.session.Instructions.report(leftOut)
		}
		return next()
	}
}

// Skills returns the skills that are on disk now, and why other files are not among them.
func (g *Guide) Skills() ([]prompt.Skill, []error) { return prompt.FindSkills(g.session.Workspace) }

// LoadSkill adds a skill to the conversation, unless it is already there as it
// now reads.
func (g *Guide) LoadSkill(ctx context.Context, name string) (added bool, err error) {
	skill, err := g.findSkill(name)
	if err != nil {
		return false, err
	}
	m := skill.Message()
	for _, had := range slices.Backward(g.session.Stored.History()) {
		if had.Kind != m.Kind || had.Ref != m.Ref {
			continue
		}
		if had.Content == m.Content {
			return false, nil
		}
		break
	}
	return true, g.session.add(ctx, m)
}

func (g *Guide) findSkill(name string) (prompt.Skill, error) {
	skills, _ := g.Skills()
	if len(skills) == 0 {
		return prompt.Skill{}, errors.New("there are no skills; /skills says where they go")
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
		nearest := text.Nearest(name, names)
		return prompt.Skill{}, fmt.Errorf("there is no skill %q; did you mean %s? /skills lists them", name, nearest)
	}
	return skills[at], nil
}
