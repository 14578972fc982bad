package app

import (
	"context"
	"time"

	"cell/internal/chat"
)

// tallyTime is the longest that the end of a turn waits for its list of files.
const tallyTime = 2 * time.Second

// tally returns a function that lists the files changed from now on. It works
// after ctx is done too, since a cancelled turn keeps its changes.
func (h *History) tally(ctx context.Context) func() []chat.ChangedFile {
	mark, err := h.store.Mark(ctx)
	if err != nil {
		return nil // the turn's first change meets the same error, and reports it
	}
	return func() []chat.ChangedFile {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tallyTime)
		defer cancel()
		files, err := h.store.Tally(ctx, mark)
		if err != nil {
			h.session.app.Warn("the files that this turn changed are not listed (" + err.Error() + "); try /diff")
		}
		return files
	}
}
