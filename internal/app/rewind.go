package app

import (
	"slices"

	"cell/internal/chat"
)

// Openings returns the words that opened each turn that undo can take back with its
// messages, latest first. Those before a compaction are not among them. It fails
// if nothing could be undone now, as during a turn.
func (h *History) Openings() (words []string, err error) {
	err = h.session.holdAlone("/rewind", func() error {
		for _, m := range slices.Backward(h.turns.Messages()) {
			if m.Kind == chat.KindSummary {
				break
			}
			if m.Typed() && m.Kind != chat.KindSteering {
				words = append(words, m.Words())
			}
		}
		return nil
	})
	return words, err
}
