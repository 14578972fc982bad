package trust

import (
	"strings"

	"cell/internal/safety/untrusted"
)

// Warnings says what a person should know as a session starts. The details are left to a review.
func (t *Trust) Warnings() (warnings []string) {
	s := t.state.Load()
	if s.err != nil {
		warnings = append(warnings, "what was trusted is not in force: "+s.err.Error())
	}
	var unseen, changed []string
	for _, f := range s.files {
		trusted := s.record(f.name).Hash
		switch {
		case f.err != nil:
			warnings = append(warnings, "a settings file is left out: "+f.err.Error())
		case trusted == "" && !f.Empty():
			unseen = append(unseen, f.name)
		case trusted != "" && trusted != f.hash():
			changed = append(changed, f.name)
		}
		// Another agent's file has such keys for that agent, but whoever wrote this one meant them for cell.
		if f.name == cellFile && len(f.Refused) > 0 {
			warnings = append(warnings, cellFile+": ignored "+refusal(f))
		}
		if f.name == cellFile && len(f.Unread) > 0 {
			warnings = append(warnings, cellFile+": ignored "+untrusted.Line(strings.Join(f.Unread, ", "))+
				": a repository gives only hooks and rules")
		}
	}
	if len(unseen) > 0 {
		warnings = append(warnings, "the hooks and rules in "+strings.Join(unseen, ", ")+
			" are not in force: review them with /trust, or pass --trust for one run")
	}
	if len(changed) > 0 {
		warnings = append(warnings, strings.Join(changed, ", ")+" changed since /trust: "+
			"what is new is not in force, and the deny and ask rules stay as they were; review it with /trust")
	}
	return warnings
}
