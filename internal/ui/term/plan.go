package term

import (
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"cell/internal/chat"
	"cell/internal/state/config"
)

// approvePlan is what the model is sent when the person approves its plan.
const approvePlan = "Carry out the plan."

// planOffer lets Enter on an empty draft approve the answer of a turn in plan mode.
// It takes no other key, so the person can just as well keep talking.
//
// Enter counts only while the offer is on screen. It appears once the keyboard has
// been still for a pause, and any key hides it again, so an Enter that was typed
// ahead, doubled or held down approves nothing.
type planOffer struct {
	ui    *UI
	plan  *chat.Message // the end of the last turn, if that was in plan mode
	shown bool
	// announced is for a dumb terminal, where the offer is printed, once.
	announced bool
}

// finished is told of each task that ends.
func (p *planOffer) finished(t *task) {
	a := p.ui.app
	planning := a.Config().Mode == chat.Plan
	switch {
	case t.Outcome != nil:
		p.plan, p.announced = nil, false
		if planning && t.Outcome.Ending == chat.Answered && strings.TrimSpace(t.Outcome.Text) != "" {
			history := a.Session().Stored.History()
			p.plan = history[len(history)-1]
		}
	case p.ready() && !slices.Contains(a.Session().Stored.History(), p.plan): // undone, cleared or left
		p.plan = nil
	}
}

func (p *planOffer) ready() bool { return p.plan != nil }

// due reports whether only the keyboard's pause can keep the offer off the screen.
func (p *planOffer) due() bool {
	return p.ready() && p.ui.app.Config().Mode == chat.Plan && p.ui.idle()
}

// update comes before each draw.
func (p *planOffer) update() {
	ui := p.ui
	p.shown = p.due() && len(ui.console.input) == 0 && time.Since(ui.lastKey) > pause
	if p.shown && ui.Dumb && !p.announced {
		p.announced = true
		ui.view.say(plain, "enter approves the plan, and starts the work in "+string(p.workMode()))
	}
}

// pending reports whether the offer will appear with no further input.
func (p *planOffer) pending() bool { return p.due() && !p.shown }

func (p *planOffer) workMode() chat.Mode { return p.ui.app.Config().AfterPlan() }

// take sees all input first, and reports whether it was for plan mode.
func (p *planOffer) take(input uv.Event) bool {
	ui, shown := p.ui, p.shown
	p.shown = false
	key, pressed := input.(uv.KeyPressEvent)
	if !pressed || ui.questions.onScreen() {
		return false
	}
	name := key.Keystroke()
	switch {
	case name == "shift+tab":
		ui.app.Settings.Use((*config.Config).TogglePlan)
		if ui.Dumb { // it has no status line
			ui.view.say(plain, "mode: "+string(ui.app.Config().Mode))
		}
	case name == "enter" && shown:
		p.plan = nil
		ui.app.Settings.Use((*config.Config).TogglePlan)
		ui.work.waiting = append(ui.work.waiting, approvePlan)
	default:
		return false
	}
	return true
}

func (p *planOffer) rows(width int) []string {
	if !p.shown {
		return nil
	}
	mode := string(p.workMode())
	return []string{p.ui.view.partsRow([]part{
		{text: "enter approves the plan and starts in " + mode, short: "enter starts in " + mode, style: cyan},
		{text: "or type a reply", style: dim, rank: 1},
	}, width)}
}
