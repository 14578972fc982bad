package term

import (
	"path/filepath"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// longTurn is how long a turn must take for the person to have looked elsewhere.
const longTurn = 10 * time.Second

// alerts call back a person who is in another window: by a notification, and by the window's title.
type alerts struct {
	ui     *UI
	asked  *question // the last that was announced
	unseen string    // how the last turn ended, until the next key
}

// update comes before each draw.
func (a *alerts) update() {
	ui := a.ui
	state := a.unseen
	q := ui.questions.current
	switch {
	case ui.questions.onScreen() && q.Tool != "": // any other answers what the person has just typed
		state = "needs you"
		if q != a.asked {
			a.asked = q
			a.notify(q.Tool + " needs your approval")
		}
	case ui.work.turning:
		state = "working"
	}
	if ui.app.Config().WindowTitle {
		ui.console.setTitle(strings.TrimPrefix(state+" · cell: "+a.place(), " · "))
	}
}

// finished is told of each task that ends, after the plan's offer.
func (a *alerts) finished(t *task) {
	if t.Outcome == nil {
		return
	}
	a.unseen = news(*t.Outcome, a.ui.plan.ready())
	if a.unseen != "" {
		a.notify(a.unseen)
	}
}

// news words the end of a turn, or is empty for one that the person need not be called for.
func news(o chat.Outcome, planned bool) string {
	switch {
	case planned:
		return "plan ready"
	case o.Elapsed < longTurn, o.Ending == chat.Cancelled, o.Ending == chat.Refused:
		return ""
	case o.Ending == chat.Answered:
		return "done"
	}
	return string(o.Ending)
}

func (a *alerts) place() string { return filepath.Base(a.ui.app.Session().Dir) }

func (a *alerts) notify(what string) {
	if a.ui.app.Config().Notify {
		a.ui.console.send(notification(a.ui.console.getenv, a.place()+": "+what))
	}
}

// notification returns what makes this terminal show a message on the desktop, or else ring its bell.
func notification(getenv func(string) string, message string) string {
	message = strings.ReplaceAll(safeInSequence(message), ";", ",") // which would start another field
	name, program := getenv("TERM"), getenv("TERM_PROGRAM")
	switch {
	case getenv("TMUX") != "", getenv("STY") != "", getenv("ZELLIJ") != "": // they pass on only the bell
	case program == "iTerm.app", program == "WezTerm", program == "ghostty",
		name == "xterm-kitty", name == "xterm-ghostty", name == "wezterm":
		return "\x1b]9;cell: " + message + endOfString
	case strings.HasPrefix(name, "foot"):
		return "\x1b]777;notify;cell;" + message + endOfString
	}
	return "\a"
}

const endOfString = "\x1b\\"

// safeInSequence makes text short, and unable to end the escape sequence that it is put in.
func safeInSequence(s string) string { return untrusted.Line(text.Excerpt(s, 200)) }
