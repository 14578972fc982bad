package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"cell/internal/chat"
	"cell/internal/safety/gate/permit"
	"cell/internal/state/trust"
	"cell/internal/sys/proc"
	"cell/internal/sys/text"
)

// Trust joins a session's trusted hooks and rules to the person who decides on them.
type Trust struct {
	*trust.Trust
	session *Session
}

func openTrust(s *Session) *Trust {
	a := s.app
	return &Trust{session: s, Trust: trust.Open(trust.Options{
		Workspace: s.Workspace, Own: a.Config().Hooks, NoHooks: a.Config().DisableAllHooks,
		Path: proc.Getenv(a.Environ, "PATH"), Run: &a.trusted,
	})}
}

// begin carries out --trust, and says what is not in force.
func (t *Trust) begin() error {
	a := t.session.app
	if a.options.Trust && a.Session() == nil { // and not for a folder that /session leads to
		review := t.Survey()
		if err := review.AcceptForRun(); err != nil {
			return fmt.Errorf("--trust: %w", err)
		}
		if review.Unhonoured > 0 {
			a.warnOnce("--trust: cell cannot honour " + text.Count(review.Unhonoured, "setting") + "; /trust show names each")
		}
	}
	for _, warning := range t.Warnings() {
		a.warnOnce(warning)
	}
	return nil
}

// Survey returns all that there is to trust.
func (t *Trust) Survey() *trust.Review {
	t.session.Commands.offerGrants()
	t.session.Instructions.survey()
	return t.Review()
}

// Asks reports whether Confirm asks. In a run of one input, that input is the person's yes.
func (t *Trust) Asks() bool { return !t.session.app.options.OneShot }

// byPerson refuses what a model may try on reading "see /trust". It guards against that
// accident only: a command can drop the mark, and it is the jail that keeps it from the record.
func (t *Trust) byPerson() error {
	if !t.Asks() && proc.Marked(t.session.app.Environ) {
		return errors.New("only a person can change what is trusted, and this is a command that cell started; " +
			"type /trust at cell's prompt, or run this from your own shell")
	}
	return nil
}

// Withdraw takes back all trust, and reports whether there was any.
func (t *Trust) Withdraw() (bool, error) {
	if err := t.byPerson(); err != nil {
		return false, err
	}
	return t.Revoke(t.session.app.Settings.Saves())
}

// Confirm asks the person about a review, and accepts it on a yes.
func (t *Trust) Confirm(ctx context.Context, review *trust.Review) error {
	s := t.session
	if err := cmp.Or(review.Err, t.byPerson()); err != nil {
		return err
	}
	if t.Asks() {
		answer := s.Approvals.ask(ctx, chat.Question{
			Source: chat.Source{Session: s.ID}, Tool: "/trust", Subject: review.String(), PersonOnly: true,
			Why:   "these hooks would run, and these rules apply, from now on",
			Title: "Trust these hooks and rules?", Choices: []chat.Choice{
				{Name: "yes", Label: "Trust them", Verdict: chat.Yes},
				{Name: "no", Label: "Do not trust them", Verdict: chat.No},
			},
		})
		if !answer.Verdict.Approves() {
			return errors.New("nothing was trusted")
		}
	}
	return review.Accept(s.app.Settings.Saves())
}

// Rules reads rules such as those of a command file's allowed-tools, and names those that cannot be honoured.
func (t *Trust) Rules(texts []string, kind permit.Kind) (permit.List, []error) {
	return permit.ParseList(texts, kind, trust.Base(t.session.Workspace))
}

// denies reports whether a deny rule keeps a file out of searches and listings.
func (t *Trust) denies(path string) bool {
	return t.InForce().Permissions.Deny.Find(func(r *permit.Rule) bool { return r.HasPath() && r.Searches(path) }) != nil
}

// agentTrust is the trust in one agent's hooks, some of which run the scripts of its private view.
type agentTrust struct{ agent *Agent }

func (t agentTrust) Hooks() []trust.Hook { return t.agent.session.Trust.Hooks() }

func (t agentTrust) Check(h trust.Hook) error {
	ws := t.agent.spec.Workspace
	if !hookHost(t).inView(h.Event) {
		ws = ws.Origin()
	}
	return t.agent.session.Trust.CheckIn(ws, h)
}
