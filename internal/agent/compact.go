package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// Compaction is how and when an agent makes room in its context. It always does
// when the server reports an overflow.
type Compaction struct {
	// Model opens the model that writes summaries.
	Model func(context.Context) (llm.Model, error)
	// Auto compacts before a request that nears the window.
	Auto bool
	// Budget returns the most tokens that a model's context is worth paying for in
	// every round, or zero if its whole window is.
	Budget func(model string) int
	// Early says when to compact after a turn of real work that ends above half of that.
	Early Moment
	// MaxMessages compacts a history that is longer, unless it is zero.
	MaxMessages int
	// State says what a summary cannot know: the mode, and what is running in the background.
	State func() string
	// Keep saves the text of an archive where the model can read it, and says where.
	Keep func(archive, text string) (where string, err error)
	// Allow, if set, may forbid a compaction. manual says that the person asked for it.
	Allow func(ctx context.Context, manual bool) error
	// Reopen, if set, returns messages to follow a summary.
	Reopen func(context.Context) []*chat.Message
	// Done is told when earlier results have left the context.
	Done func(report string)
}

// Moment is a time between two turns.
type Moment int

// The moments.
const (
	Never     Moment = iota
	AfterTurn        // while the person reads the answer
	// BeforeNext is for a run that exits after its answer. There may be no next turn.
	BeforeNext
)

// Shares of the working window, in percent.
const (
	nearlyFull = 85 // compact before a request
	halfFull   = 50 // compact after a turn
	// A compaction that leaves more than this would be needed again at once.
	stillFull = 80
	// What may be kept of the user's messages from earlier turns.
	earlierWords = 10
)

const (
	fewMessages = 12
	manyCalls   = 3
)

// ErrSmall says that compaction would gain nothing.
var ErrSmall = errors.New("the context is already small")

// compactor decides when to compact, and does it.
type compactor struct {
	*Loop
	space     *space
	requester *requester
	// summaryFailed keeps a failing summariser from being asked before every request.
	summaryFailed bool
	manual        bool // the person asked for it
}

func (l *Loop) newCompactor(r *requester) *compactor {
	return &compactor{Loop: l, space: r.space, requester: r}
}

// Compact summarises the history between turns, and reports what that freed.
// unfinished says that the last turn may yet be continued.
func (l *Loop) Compact(ctx context.Context, unfinished bool) (string, error) {
	c := l.newCompactor(l.newRequester(l.newSpace()))
	history := c.Transcript.History()
	if !hasWork(history) || len(history) <= fewMessages && !c.space.above(halfFull) {
		return "", ErrSmall
	}
	c.manual = true
	return c.compact(ctx, unfinished)
}

// hasWork reports whether a summary would replace anything but another summary.
func hasWork(history []*chat.Message) bool {
	return slices.ContainsFunc(history, func(m *chat.Message) bool {
		return m.Role == chat.Assistant && m.Kind != chat.KindSummary || m.Kind == chat.KindNotice ||
			m.Typed() && m.Turn < history[len(history)-1].Turn
	})
}

// beforeRound compacts before a request, if the window is nearly full.
func (c *compactor) beforeRound(ctx context.Context, first bool) error {
	history, when := c.Transcript.History(), c.Compaction
	putOff := when.Early == BeforeNext && first && followsRealWork(history) && c.space.above(halfFull)
	due := putOff || when.Auto && c.space.above(nearlyFull) || when.MaxMessages > 0 && len(history) > when.MaxMessages
	if !due || c.summaryFailed || !hasWork(history) {
		return nil
	}
	if !c.tryCompact(ctx, true) {
		c.summaryFailed = true // the server will say when the window is really full
		return ctx.Err()
	}
	// What cannot be summarised may pass the budget, which is about cost, but not the window.
	c.space.overBudget = c.space.overBudget || c.space.above(stillFull)
	if c.space.above(stillFull) {
		return c.space.tooFull("compaction freed too little")
	}
	return nil
}

// followsRealWork reports whether a turn has just been opened, and the one before made several calls.
func followsRealWork(history []*chat.Message) bool {
	turn, calls := history[len(history)-1].Turn, 0
	for _, m := range slices.Backward(history) {
		if m.Turn == turn && m.Role == chat.Assistant || m.Turn < turn-1 {
			break
		}
		calls += len(m.Calls)
	}
	return calls >= manyCalls
}

// afterTurn spares the next turn a stop. The answer stands, whatever comes of it.
func (c *compactor) afterTurn(ctx context.Context, calls int) {
	realWork := calls >= manyCalls && hasWork(c.Transcript.History())
	if c.Compaction.Early == AfterTurn && realWork && c.space.above(halfFull) {
		c.tryCompact(ctx, false)
	}
}

// makeRoom answers an overflow: by a summary, or failing that by leaving out
// results, which needs no model.
func (c *compactor) makeRoom(ctx context.Context, overflow error) error {
	history := c.Transcript.History()
	switch {
	case hasWork(history) && c.tryCompact(ctx, true):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	// If no request may follow, the results may as well stay.
	if err := c.requester.allow(ctx, c.Model); err != nil {
		return err
	}
	if !slices.ContainsFunc(history, (*chat.Message).Elidable) {
		return c.space.tooFull(overflow.Error())
	}
	note := chat.Note("The context was full, so earlier tool results were left out. Carry on.")
	note.Break = chat.BreakResults
	if err := c.space.add(note); err != nil {
		return err
	}
	const report = "earlier tool results were left out to make room"
	c.emit(chat.Info{Warning: true, Text: report})
	c.Compaction.Done(report)
	return nil
}

func (c *compactor) tryCompact(ctx context.Context, unfinished bool) bool {
	report, err := c.compact(ctx, unfinished)
	switch {
	case err == nil:
		c.emit(chat.Info{Text: report})
	case ctx.Err() == nil:
		c.emit(chat.Info{Warning: true, Text: "the context was not compacted: " + err.Error()})
	}
	return err == nil
}

// compact writes a summary, archives the transcript, and then replaces it.
// After an error it is as it was.
func (c *compactor) compact(ctx context.Context, unfinished bool) (report string, err error) {
	if c.Compaction.Allow != nil {
		if err := c.Compaction.Allow(ctx, c.manual); err != nil {
			return "", err
		}
	}
	c.emit(chat.Compacting{})
	history, before := c.Transcript.History(), c.space.tokens()
	record := render(history)
	summary, err := c.summarise(ctx, record)
	if err != nil {
		return "", err
	}
	archive, err := c.Transcript.Archive()
	if err != nil {
		return "", err
	}
	where, err := c.Compaction.Keep(archive, record)
	if err == nil {
		summary += "\n\nAll that this summary replaces is in " + where + "; use rg or read for details."
	} else {
		c.emit(chat.Info{Warning: true, Text: "the model cannot look into this archive: " + err.Error()})
	}

	turn, now := c.Transcript.Turn(), time.Now().UTC().Truncate(time.Millisecond)
	kept := append(c.survivors(history, turn), &chat.Message{
		Role: chat.Assistant, Kind: chat.KindSummary, Break: chat.BreakCompaction, Ref: archive, Turn: turn, Time: now,
		Content: "# Summary of the conversation so far\n\n" + summary,
	})
	if unfinished {
		note := chat.Note("The context was compacted to your summary above. " + c.Compaction.State() +
			" Carry on with what is next. Read a file again before you edit it.")
		note.Ref, note.Turn, note.Time = chat.CarryOn, turn, now
		kept = append(kept, note)
	}
	if c.Compaction.Reopen != nil {
		for _, m := range c.Compaction.Reopen(ctx) {
			m.Turn, m.Time = turn, now
			kept = append(kept, m)
		}
	}
	if err := c.Transcript.Replace(kept); err != nil {
		return "", err
	}
	report = fmt.Sprintf("compacted the context from about %d to %d tokens; all of it is in the archive %s",
		before, c.space.tokens(), archive)
	c.Log.Infof("ctx", "%s", report)
	c.Compaction.Done(report)
	return report, nil
}

func lasting(m *chat.Message) bool {
	return m.Role == chat.System || m.Kind == chat.KindSkill || m.Kind == chat.KindInstructions
}

// survivors are the messages that no summary may reword: instructions, and what
// the user said in this turn and, within a budget, in the latest before it.
func (c *compactor) survivors(history []*chat.Message, turn int) (kept []*chat.Message) {
	budget, spoke := c.space.meter.bytes(c.space.window()*earlierWords/100), false
	for _, m := range slices.Backward(history) {
		survivor := *m
		survivor.Break = "" // the summary's own break covers everything before it
		switch {
		case m.Typed() && m.Turn < turn && spoke:
			survivor.Media = nil
			if weight(&survivor) > budget {
				continue
			}
			budget -= weight(&survivor)
		case !m.Typed() && !lasting(m):
			continue
		}
		kept, spoke = append(kept, &survivor), spoke || m.Typed()
	}
	slices.Reverse(kept)
	return kept
}
