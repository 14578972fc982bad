package agent

import (
	"cmp"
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

// Compact summarises the history between turns, and reports what that freed.
// unfinished says that the last turn may yet be continued.
func (l *Loop) Compact(ctx context.Context, unfinished bool) (string, error) {
	t := l.newTurn()
	history := t.Transcript.History()
	if !hasWork(history) || len(history) <= fewMessages && !t.above(halfFull) {
		return "", ErrSmall
	}
	return t.compact(ctx, unfinished)
}

func (t *turn) tokens() int { return t.meter.tokens(t.Transcript.History()) }

// window is what compaction works to: the model's own, or the budget if that is less.
func (t *turn) window() int {
	window := t.Model.Window()
	if t.Compaction.Budget == nil || t.overBudget {
		return window
	}
	return min(window, cmp.Or(t.Compaction.Budget(t.Model.Name()), window))
}

func (t *turn) above(percent int) bool { return t.tokens() > t.window()*percent/100 }

// hasWork reports whether a summary would replace anything but another summary.
func hasWork(history []*chat.Message) bool {
	return slices.ContainsFunc(history, func(m *chat.Message) bool {
		return m.Role == chat.Assistant && m.Kind != chat.KindSummary || m.Kind == chat.KindNotice ||
			m.Typed() && m.Turn < history[len(history)-1].Turn
	})
}

// compactIfFull compacts before a request, if the window is nearly full.
func (t *turn) compactIfFull(ctx context.Context) error {
	history, c := t.Transcript.History(), t.Compaction
	putOff := c.Early == BeforeNext && t.outcome.Rounds == 0 && followsRealWork(history) && t.above(halfFull)
	due := putOff || c.Auto && t.above(nearlyFull) || c.MaxMessages > 0 && len(history) > c.MaxMessages
	if !due || t.summaryFailed || !hasWork(history) {
		return nil
	}
	if !t.tryCompact(ctx, true) {
		t.summaryFailed = true // the server will say when the window is really full
		return ctx.Err()
	}
	// What cannot be summarised may pass the budget, which is about cost, but not the window.
	t.overBudget = t.overBudget || t.above(stillFull)
	if t.above(stillFull) {
		return t.tooFull("compaction freed too little")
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

// compactAfterTurn spares the next turn a stop. The answer stands, whatever comes of it.
func (t *turn) compactAfterTurn(ctx context.Context) {
	realWork := t.outcome.Calls >= manyCalls && hasWork(t.Transcript.History())
	if t.Compaction.Early == AfterTurn && realWork && t.above(halfFull) {
		t.tryCompact(ctx, false)
	}
}

// makeRoom answers an overflow: by a summary, or failing that by leaving out
// results, which needs no model.
func (t *turn) makeRoom(ctx context.Context, overflow error) error {
	history := t.Transcript.History()
	switch {
	case hasWork(history) && t.tryCompact(ctx, true):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if err := t.allow(ctx, t.Model); err != nil { // no request would follow, so the results may as well stay
		return err
	}
	if !slices.ContainsFunc(history, (*chat.Message).Elidable) {
		return t.tooFull(overflow.Error())
	}
	note := chat.Note("The context was full, so earlier tool results were left out. Carry on.")
	note.Break = chat.BreakResults
	if err := t.add(note); err != nil {
		return err
	}
	const report = "earlier tool results were left out to make room"
	t.emit(chat.Info{Warning: true, Text: report})
	t.Compaction.Done(report)
	return nil
}

// tooFull names what fills a context that cannot be made any smaller.
func (t *turn) tooFull(what string) error {
	fixed, history := t.meter.toolBytes, t.Transcript.History()
	for _, m := range history {
		if lasting(m) {
			fixed += weight(m)
		}
	}
	return fmt.Errorf("%s: the window is %d tokens, of which instructions, skills and tools take about %d, "+
		"and the conversation %d; "+
		"shorten AGENTS.md or the message, use /clear, or give the model a larger window",
		what, t.Model.Window(), t.meter.estimate(fixed), max(t.tokens()-t.meter.estimate(fixed), 0))
}

func (t *turn) tryCompact(ctx context.Context, unfinished bool) bool {
	report, err := t.compact(ctx, unfinished)
	switch {
	case err == nil:
		t.emit(chat.Info{Text: report})
	case ctx.Err() == nil:
		t.emit(chat.Info{Warning: true, Text: "the context was not compacted: " + err.Error()})
	}
	return err == nil
}

// compact writes a summary, archives the transcript, and then replaces it.
// After an error it is as it was.
func (t *turn) compact(ctx context.Context, unfinished bool) (report string, err error) {
	t.emit(chat.Compacting{})
	history, before := t.Transcript.History(), t.tokens()
	record := render(history)
	summary, err := t.summarise(ctx, record)
	if err != nil {
		return "", err
	}
	archive, err := t.Transcript.Archive()
	if err != nil {
		return "", err
	}
	if where, err := t.Compaction.Keep(archive, record); err == nil {
		summary += "\n\nAll that this summary replaces is in " + where + "; use rg or read for details."
	} else {
		t.emit(chat.Info{Warning: true, Text: "the model cannot look into this archive: " + err.Error()})
	}

	turn, now := t.Transcript.Turn(), time.Now().UTC().Truncate(time.Millisecond)
	kept := append(t.survivors(history, turn), &chat.Message{
		Role: chat.Assistant, Kind: chat.KindSummary, Break: chat.BreakCompaction, Ref: archive, Turn: turn, Time: now,
		Content: "# Summary of the conversation so far\n\n" + summary,
	})
	if unfinished {
		note := chat.Note("The context was compacted to your summary above. " + t.Compaction.State() +
			" Carry on with what is next. Read a file again before you edit it.")
		note.Ref, note.Turn, note.Time = chat.CarryOn, turn, now
		kept = append(kept, note)
	}
	if err := t.Transcript.Replace(kept); err != nil {
		return "", err
	}
	report = fmt.Sprintf("compacted the context from about %d to %d tokens; all of it is in the archive %s",
		before, t.tokens(), archive)
	t.Log.Infof("ctx", "%s", report)
	t.Compaction.Done(report)
	return report, nil
}

func lasting(m *chat.Message) bool {
	return m.Role == chat.System || m.Kind == chat.KindSkill || m.Kind == chat.KindInstructions
}

// survivors are the messages that no summary may reword: instructions, and what
// the user said in this turn and, within a budget, in the latest before it.
func (t *turn) survivors(history []*chat.Message, turn int) (kept []*chat.Message) {
	budget, spoke := t.meter.bytes(t.window()*earlierWords/100), false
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
