package undo

import "fmt"

// Obstacle is a refusal that [Skip] or [Force] gets past.
type Obstacle struct {
	verb      string   // undo or redo
	conflicts []string // none if the turn's copies have expired
}

func (o *Obstacle) Error() string {
	return fmt.Sprintf("cannot %s, so nothing was changed: %s", o.verb, o.Advice("/"+o.verb))
}

// Advice says what is in the way, and how the given command gets past it.
func (o *Obstacle) Advice(command string) string {
	if len(o.conflicts) == 0 {
		return "the turn's copies of files have expired; " + command + " skip takes back its messages alone"
	}
	return fmt.Sprintf("%s also changed outside the turn. %s skip leaves those as they are, "+
		"and %[2]s force puts them right too and keeps what is there now", firstFew(o.conflicts), command)
}
