package headless

import (
	"fmt"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// The colours of stderr's lines.
const (
	dim    = "2"
	red    = "31"
	yellow = "33"
)

const excerptBytes = 200

// printProgress shows an event on stderr, if a person watching would care.
func (ui *UI) printProgress(e chat.Event) {
	who := ""
	if e.Agent != "" {
		who = "[" + e.Agent + "] "
	}
	switch what := e.What.(type) {
	case chat.CallStarted:
		ui.printLine(dim, who+what.Call.Name+" "+text.Excerpt(what.Subject, excerptBytes))
	case chat.CallEnded:
		if what.Result.IsError {
			ui.printLine(dim, who+"  error: "+text.Excerpt(what.Body, excerptBytes))
		}
	case chat.NoticeDelivered:
		ui.printLine(dim, who+"notice from "+what.From+": "+text.Excerpt(what.Body, excerptBytes))
	case chat.Retry:
		ui.printLine(yellow, fmt.Sprintf("%scell: %v; trying again in %s (try %d of %d failed)",
			who, what.Err, what.Wait.Round(100*time.Millisecond), what.Attempt, what.Of))
	case chat.Info:
		colour := dim
		if what.Warning {
			colour = yellow
		}
		ui.printLine(colour, who+"cell: "+what.Text)
	}
}

func (ui *UI) printLine(colour, line string) {
	line = untrusted.Printable(line)
	if ui.Color {
		line = "\x1b[" + colour + "m" + line + "\x1b[m"
	}
	fmt.Fprintln(ui.Stderr, line)
}
