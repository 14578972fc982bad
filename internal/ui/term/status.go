package term

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
)

// status is the line under the prompt. Drawing it reads only what is in memory.
type status struct {
	palette
	app *app.App

	session *app.Session // the one that the figures are of
	figures
	measured chan figures
	replied  bool   // since measuring began
	window   int    // zero until a reply has told it
	windowOf string // the model whose window that is
}

// figures are what takes time to find out about a session.
type figures struct {
	tokens      int     // in the context
	earlierCost float64 // before the session was opened
}

// note follows the main agent's replies.
func (s *status) note(e chat.Event) {
	round, ended := e.What.(chat.RoundEnded)
	if ended && e.Agent == "" {
		s.tokens, s.window, s.windowOf = round.Context, round.Window, modelName(s.app.Config())
		s.replied = true
	}
}

// take puts measured figures in force, except what a reply has overtaken.
func (s *status) take(f figures) {
	if s.replied {
		f.tokens = s.tokens
	}
	s.figures = f
}

// measure starts to find the figures, which then arrive on s.measured. It is for
// when the conversation may have changed other than by a reply.
func (s *status) measure(ctx context.Context) {
	session := s.app.Session()
	if session != s.session {
		s.session, s.figures = session, figures{}
	}
	measured := make(chan figures, 1)
	s.measured, s.replied = measured, false
	go func() {
		defer crash.Guard(ctx)
		var f figures
		history := session.Stored.History()
		if slices.ContainsFunc(history, func(m *chat.Message) bool { return m.Role != chat.System }) {
			f.tokens = session.Main.Fill().Total
		}
		if len(history) > 0 {
			f.earlierCost = session.Spending.Earlier()
		}
		measured <- f
	}()
}

func modelName(cfg *config.Config) string {
	p := cfg.Current()
	if p == nil {
		return "no model"
	}
	return p.Name + ":" + cmp.Or(cfg.CurrentModel, "default")
}

func (s *status) row(width int) string {
	cfg, session := s.app.Config(), s.app.Session()
	model := part{text: modelName(cfg), short: cfg.CurrentModel, style: dim, rank: 2}
	mode := part{text: string(cfg.Mode), style: dim}
	switch {
	case cfg.Mode == chat.Plan:
		mode.style = cyan
	case cfg.Mode == chat.FullAccess && cfg.Autoallow:
		mode.text, mode.short, mode.style = mode.text+", unasked", mode.text, yellow
	}
	parts := []part{model, mode}
	if s.tokens > 0 {
		parts = append(parts, s.contextPart(model.text))
	}
	cost := s.earlierCost + session.Spending.Total()
	if cost >= 0.0005 {
		parts = append(parts, part{text: fmt.Sprintf("$%.3f", cost), style: dim, rank: 4})
	}
	jobs := session.Backgrounds.Count()
	if jobs > 0 {
		parts = append(parts, part{text: text.Count(jobs, "job"), style: cyan, rank: 1})
	}
	teams := len(session.Team.Running())
	if teams > 0 {
		parts = append(parts, part{text: text.Count(teams, "team"), style: cyan, rank: 1})
	}
	return s.partsRow(parts, width)
}

func (s *status) contextPart(model string) part {
	tokens := text.Short(s.tokens)
	p := part{text: tokens + " context", short: tokens, style: dim, rank: 3}
	if s.window > 0 && s.windowOf == model {
		percent := 100 * s.tokens / s.window
		p.text, p.short = fmt.Sprintf("%d%% context", percent), fmt.Sprintf("%d%%", percent)
		if percent >= 80 {
			p.style = yellow
		}
	}
	return p
}

// part is one of the things in a row of the form "a · b · c".
type part struct {
	text  string
	short string // says the same in less room; may be empty
	style style
	rank  int // the highest is the least important
}

// partsRow lines parts up under the draft. Until they fit, it shortens the least
// important, and when none can be shortened, drops it.
func (p palette) partsRow(parts []part, width int) string {
	for {
		painted := make([]string, len(parts))
		for i, one := range parts {
			painted[i] = p.paint(one.style, oneLine(one.text))
		}
		row := strings.Repeat(" ", len(prompt)) + strings.Join(painted, p.paint(dim, " · "))
		if ansi.StringWidth(row) <= width {
			return row
		}
		least := slices.Index(parts, slices.MaxFunc(parts, givesWay))
		switch {
		case parts[least].short != "":
			parts[least].text, parts[least].short = parts[least].short, ""
		case len(parts) > 1:
			parts = slices.Delete(parts, least, least+1)
		default:
			return fit(row, width)
		}
	}
}

// hintRow says what keys do, in the status line's place. The last hint is the first to be dropped.
func (p palette) hintRow(width int, hints ...string) string {
	parts := make([]part, len(hints))
	for i, hint := range hints {
		parts[i] = part{text: hint, style: dim, rank: i}
	}
	return p.partsRow(parts, width)
}

// givesWay orders parts so that the greatest is the next to give up room.
func givesWay(a, b part) int {
	return cmp.Or(cmp.Compare(min(len(a.short), 1), min(len(b.short), 1)), cmp.Compare(a.rank, b.rank))
}
