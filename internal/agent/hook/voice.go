package hook

import (
	"fmt"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/sys/text"
)

// voice passes on what hooks say, to the person and to the model.
type voice struct{ host Host }

// fail warns of a hook's first failure only, however the later ones differ.
func (v voice) fail(h trust.Hook, err error) {
	where := ""
	if v.host.Jailed(h) {
		where = " in the jail"
	}
	v.host.WarnOnce(name(h)+h.Line(), fmt.Sprintf("%s failed%s: %s", name(h), where, shown(err.Error(), 400)))
}

func (v voice) warn(h trust.Hook, what string) {
	warning := name(h) + " " + what
	v.host.WarnOnce(warning, warning)
}

// tell shows the person what a hook has said.
func (v voice) tell(event config.HookEvent, verb, words string) {
	v.host.Tell(chat.Info{Warning: true, Text: strings.TrimSuffix(
		fmt.Sprintf("a %s hook %s: %s", event, verb, shown(words, 400)), ": ")})
}

func name(h trust.Hook) string {
	return fmt.Sprintf("the %s hook `%s` (%s)", h.Event, shown(h.Line(), 60), untrusted.Line(h.File))
}

// shown makes a hook's words one short line that is safe on a terminal.
func shown(words string, limit int) string { return untrusted.Printable(text.Excerpt(words, limit)) }

// maxSaid is the most bytes that the model gets of one event's hooks. The rest is in a file.
const maxSaid = 10_000

// note words what hooks have said for the model. It returns nil if that is nothing.
func (v voice) note(lead string, said []string) *chat.Message {
	if len(said) == 0 {
		return nil
	}
	return chat.Note(untrusted.EscapeTag("cell-note", lead+"\n"+v.fit(said)))
}

func (v voice) fit(said []string) string {
	return v.host.Fit(untrusted.Printable(strings.Join(said, "\n")), maxSaid)
}

// halted returns the error that ends the turn, if a hook wants that.
func (v voice) halted(event config.HookEvent, all answers) error {
	reason, halted := all.halt()
	if !halted {
		return nil
	}
	v.tell(event, "ended the turn", reason)
	return call.ErrHalted
}

func (v voice) put(note *chat.Message) {
	if note != nil {
		v.host.Note(note)
	}
}

// show gives the person the objections to an event that cannot be blocked.
func (v voice) show(event config.HookEvent, all answers) {
	for _, reason := range all.objections() {
		v.tell(event, "says", reason)
	}
}

func (v voice) context(all answers) []*chat.Message {
	note := v.note("A hook of the user's adds:", all.contexts())
	if note == nil {
		return nil
	}
	return []*chat.Message{note}
}
