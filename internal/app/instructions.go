package app

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/agent/prompt"
	"cell/internal/team/job"
)

// Instructions holds a session's instruction files and its kinds of child. They are read
// when first needed, so that editing one does not alter the system message in mid-session.
type Instructions struct {
	session *Session
	agents  func() ([]prompt.Agent, []prompt.LeftOut)

	mu       sync.Mutex
	standing func() *prompt.Standing
	leftOut  []prompt.LeftOut // those that deeper folders and rules have added too
}

func newInstructions(s *Session) *Instructions {
	in := &Instructions{session: s}
	in.agents = sync.OnceValues(func() ([]prompt.Agent, []prompt.LeftOut) {
		agents, leftOut := prompt.FindAgents(s.Workspace)
		in.report(leftOut)
		return agents, leftOut
	})
	in.standing = sync.OnceValue(in.read)
	return in
}

func (in *Instructions) read() *prompt.Standing {
	standing := prompt.ReadInstructions(in.session.Workspace, in.session.Trust.MayImport)
	in.report(standing.LeftOut)
	return standing
}

// survey tells Trust of the imports from outside the workspace, so that /trust shows them.
func (in *Instructions) survey() {
	prompt.SurveyImports(in.session.Workspace, in.session.Trust.MayImport)
}

// Standing returns the instructions of the system message, and the rules that wait for a path.
// It reads the files again only if the trust in one of their imports has changed.
func (in *Instructions) Standing() *prompt.Standing {
	standing := in.latest()
	if !standing.Stale() {
		return standing
	}
	in.mu.Lock()
	in.leftOut = slices.DeleteFunc(in.leftOut, func(l prompt.LeftOut) bool { return slices.Contains(standing.LeftOut, l) })
	in.standing = sync.OnceValue(in.read)
	in.mu.Unlock()
	return in.latest()
}

func (in *Instructions) latest() *prompt.Standing {
	in.mu.Lock()
	standing := in.standing
	in.mu.Unlock()
	return standing()
}

// Agents returns the kinds of child that the model is told of.
func (in *Instructions) Agents() []prompt.Agent {
	agents, _ := in.agents()
	return agents
}

// LeftOut returns the files that have been met and not loaded.
func (in *Instructions) LeftOut() []prompt.LeftOut {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.leftOut)
}

// report keeps what was left out for /context, and warns of the first few that are news.
func (in *Instructions) report(leftOut []prompt.LeftOut) {
	const mostWarnings = 3
	var news []prompt.LeftOut
	in.mu.Lock()
	for _, l := range leftOut {
		if !slices.ContainsFunc(in.leftOut, func(had prompt.LeftOut) bool { return had.Path == l.Path }) {
			in.leftOut, news = append(in.leftOut, l), append(news, l)
		}
	}
	in.mu.Unlock()

	news = slices.DeleteFunc(news, func(l prompt.LeftOut) bool { return l.Expected })
	for _, l := range news[:min(len(news), mostWarnings)] {
		in.session.app.warnOnce(l.String())
	}
	more := len(news) - mostWarnings
	if more > 0 {
		in.session.app.warnOnce(fmt.Sprintf("nor were %d more; /context lists them", more))
	}
}

// kinds returns the agents that are on disk now, as a job stores them.
func (in *Instructions) kinds() (kinds []job.Kind) {
	agents, _ := prompt.FindAgents(in.session.Workspace)
	skills := sync.OnceValue(func() []prompt.Skill {
		skills, _ := in.session.Guide.Skills()
		return skills
	})
	for _, a := range agents {
		for _, name := range a.Skills {
			at := slices.IndexFunc(skills(), func(s prompt.Skill) bool { return s.Name == name })
			if at < 0 {
				a.Ignored = append(a.Ignored, fmt.Sprintf("the skill %.60q, which was not found", name))
				continue
			}
			a.Body += fmt.Sprintf("\n\nFollow the skill %s (%s):\n%s", name, skills()[at].Path, skills()[at].Body)
		}
		kinds = append(kinds, job.Kind{
			Name: a.Name, Prompt: a.Body, Tools: a.Tools.Names, Commands: a.Tools.Commands,
			Model: a.Model, Think: a.Think, MaxRounds: a.MaxTurns, ReadOnly: a.ReadOnly, OwnWorkspace: a.OwnWorkspace,
			Ignored: strings.Join(a.Ignored, ", "),
		})
	}
	return kinds
}
