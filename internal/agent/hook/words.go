package hook

import (
	"fmt"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/sys/text"
)

// fail warns of a hook's first failure only, however the later ones differ.
func (r *Runner) fail(h trust.Hook, err error) {
	where := ""
	if r.Host.Jailed(h) {
		where = " in the jail"
	}
	r.Host.WarnOnce(name(h)+h.Line(), fmt.Sprintf("%s failed%s: %s", name(h), where, shown(err.Error(), 400)))
}

func (r *Runner) warn(h trust.Hook, what string) {
	warning := name(h) + " " + what
	r.Host.WarnOnce(warning, warning)
}

// tell shows the person what a hook has said.
func (r *Runner) tell(event config.HookEvent, verb, words string) {
	r.Host.Tell(chat.Info{Warning: true, Text: strings.TrimSuffix(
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
func (r *Runner) note(lead string, said []string) *chat.Message {
	if len(said) == 0 {
		return nil
	}
	return chat.Note(untrusted.EscapeTag("cell-note", lead+"\n"+r.fit(said)))
}

func (r *Runner) fit(said []string) string {
	return r.Host.Fit(untrusted.Printable(strings.Join(said, "\n")), maxSaid)
}
