package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/tool/shell"
)

// Backgrounds is the main agent's background commands, as the person sees them.
type Backgrounds struct {
	session *Session
	running atomic.Int32
	changed chan struct{}
}

func newBackgrounds(s *Session) *Backgrounds {
	return &Backgrounds{session: s, changed: make(chan struct{}, 1)}
}

func (b *Backgrounds) count(change int) {
	b.running.Add(int32(change))
	b.signal()
}

func (b *Backgrounds) signal() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// Count says how many are running. It never waits.
func (b *Backgrounds) Count() int { return int(b.running.Load()) }

// Changed receives when one, or a team, has started or ended.
func (b *Backgrounds) Changed() <-chan struct{} { return b.changed }

// Running names each that is running, as in "job-1 (npm run dev)".
func (b *Backgrounds) Running() (names []string) {
	for _, j := range b.session.Main.Background() {
		if j.State == shell.Running {
			names = append(names, fmt.Sprintf("%s (%s)", j.ID, text.Excerpt(j.Command, 60)))
		}
	}
	return names
}

// Find returns the one with an id or bare number.
func (b *Backgrounds) Find(id string) (shell.Background, error) { return b.session.Main.shell.Find(id) }

// Stop ends one, and returns it as it was before. The model is told, as of any other end.
func (b *Backgrounds) Stop(id string) (shell.Background, error) { return b.session.Main.shell.Stop(id) }

// confirmEnd comes before a command that closes the session, and so ends them all.
// It asks a person who is at the prompt, and warns anyone else.
func (b *Backgrounds) confirmEnd(ctx context.Context, command string) error {
	running := strings.Join(b.Running(), ", ")
	if running == "" {
		return nil
	}
	a, warning := b.session.app, "leaving this session stops "+running
	if !a.AtPrompt() {
		a.Warn(warning)
		return nil
	}
	answer := a.Ask(ctx, chat.Question{Title: warning, Choices: []chat.Choice{
		{Name: "yes", Label: "Stop and leave", Verdict: chat.Yes},
		{Name: "no", Label: "Stay in this session", Verdict: chat.No},
	}})
	if !answer.Verdict.Approves() {
		return errors.New(command + " was not run; still running: " + running)
	}
	return nil
}
