package llm

import (
	"bytes"
	"cmp"
	"fmt"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

const (
	// bytesPerToken is about four times what real text takes, so that only a server
	// that ignores the output limit can reach the bound.
	bytesPerToken = 16
	// usualLimit is the bound where the output limit is unknown. It is also the least
	// for reasoning, which some services do not count against that limit.
	usualLimit = 2 << 20
	leastLimit = 256 << 10
	// keptOfRunaway is enough to see what went wrong, and too little to fill the context.
	keptOfRunaway = 8 << 10
)

// replyLimit returns the most bytes that a reply with that output limit could hold.
func replyLimit(maxOutput int, extraBody []byte) int {
	limit := max(cmp.Or(maxOutput*bytesPerToken, usualLimit), leastLimit)
	if bytes.Contains(extraBody, []byte(`_tokens"`)) { // it may override the output limit
		return max(limit, usualLimit)
	}
	return limit
}

// Arriving counts bytes of a call that the assembler will get again, whole, later. They
// are progress, and they count towards the bound.
func (d *Draft) Arriving(bytes int) { d.arriving += bytes }

// saidTooMuch is the part of the check for a runaway that is cheap enough for every event.
func (d *Draft) saidTooMuch() bool {
	return d.text.Len()+d.arriving > d.limit || d.thought > max(d.limit, usualLimit)
}

// show reports a delta, unless the reply has run away.
func (d *Draft) show(delta chat.Happening) {
	if !d.saidTooMuch() {
		d.emit(delta)
	}
}

// runaway returns an error if the reply is longer than its output limit allows.
func (d *Draft) runaway() error {
	written := d.text.Len()
	for _, c := range d.calls {
		written += c.Arguments.Len()
	}
	if written <= d.limit && !d.saidTooMuch() {
		return nil
	}
	return &Error{
		Message: fmt.Sprintf("the reply ran on past %d KiB and was stopped; only its start is kept", d.limit>>10),
		Hint:    "the model may be repeating itself: try again, or choose another",
	}
}

// opening is what is kept of a runaway reply.
func (d *Draft) opening() *chat.Message {
	content := text.Head(d.text.String(), keptOfRunaway) + "\n[the reply ran on, and the rest was dropped]"
	return &chat.Message{Role: chat.Assistant, Content: content, Phase: d.Phase, Usage: d.Usage}
}
