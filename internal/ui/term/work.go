package term

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/sys/crash"
	"cell/internal/ui/command"
)

// work is the input that has been sent, and has not yet had its effect. It takes
// effect in order: one task at a time, and beside a long one, one more.
type work struct {
	main, side *task
	done       chan *task
	turning    bool     // main is a turn that can be steered
	waiting    []string // for a task
	steered    []string // for the turn's next round
}

// task is one input being carried out.
type task struct {
	line   string
	began  time.Time
	cancel context.CancelCauseFunc

	// These are the task's own until it is done.
	input.Result
	err       error
	cancelled bool
}

var errCancelled = errors.New("the user cancelled it")

func (w *work) busy() bool { return w.main != nil || w.side != nil }

func (w *work) note(e chat.Event) {
	if e.Agent != "" {
		return
	}
	switch e.What.(type) {
	case chat.RoundStarted:
		w.turning = true
	case chat.TurnEnded:
		w.turning = false
	case chat.Steered:
		w.steered = w.steered[min(1, len(w.steered)):]
	}
}

// typed is a line from the prompt, where it may be a !command.
func typed(line string) input.Input { return input.Input{Words: line, Shell: true} }

func isMessage(line string) bool { return typed(line).Kind() == input.Message }

// advance starts the next input, if its time has come.
func (ui *UI) advance(ctx context.Context) {
	w := &ui.work
	if len(w.waiting) == 0 || w.side != nil || ui.leaving {
		return
	}
	t := &task{line: w.waiting[0], began: time.Now()}
	steers := w.main != nil && isMessage(t.line)
	switch {
	case w.main == nil:
		w.main = t
	case w.turning, !steers && time.Since(w.main.began) > 3*tick:
		w.side = t
	default:
		return
	}
	w.waiting = w.waiting[1:]
	if steers {
		w.steered = append(w.steered, t.line)
	} else {
		ui.view.echo(shown(t.line))
	}
	ctx, t.cancel = context.WithCancelCause(ctx)
	go func() {
		defer crash.Guard(ctx)
		in := typed(t.line)
		in.Steer = steers
		t.Result, t.err = input.Dispatch(ctx, ui.app, command.Run, in)
		t.cancelled = ctx.Err() != nil
		t.cancel(nil)
		w.done <- t
	}()
}

func (ui *UI) finish(t *task) {
	w, v := &ui.work, ui.view
	wasMain := t == w.main
	if wasMain {
		w.main, w.turning, v.doing = nil, false, ""
	} else {
		w.side = nil
	}

	if t.Diff {
		ui.screen.print(v.colourDiff(t.Printed)...)
	} else {
		v.say(plain, t.Printed)
	}
	switch {
	case t.Outcome != nil:
	case t.cancelled:
		v.say(yellow, "[cancelled]")
	case t.err != nil:
		v.say(red, t.err.Error())
	}
	if t.Resumed {
		ui.recall()
	}
	if wasMain {
		ui.screen.space()
	}
	if t.err != nil && isMessage(t.line) {
		w.steered = slices.DeleteFunc(w.steered, func(line string) bool { return line == t.line })
		ui.giveBack(t.line)
	}
	if !w.busy() {
		ui.reclaim(t)
	}
	if t.Exit {
		ui.leave()
	}
}

// reclaim takes back the steering that came too late for its turn. After an
// answer it opens the next turn; otherwise the person gets to think again.
func (ui *UI) reclaim(last *task) {
	w := &ui.work
	w.waiting, w.steered = append(ui.app.Session().Unsent(), w.waiting...), nil
	if last.TooLate {
		w.waiting = append([]string{last.line}, w.waiting...)
	}
	if last.Outcome != nil && last.Outcome.Ending != chat.Answered {
		ui.giveBackMessages()
	}
}

func (ui *UI) giveBackMessages() {
	var messages []string
	ui.work.waiting = slices.DeleteFunc(ui.work.waiting, func(line string) bool {
		if isMessage(line) {
			messages = append(messages, line)
		}
		return isMessage(line)
	})
	ui.giveBack(messages...)
}

// giveBack returns text that was not sent to the draft.
func (ui *UI) giveBack(lines ...string) {
	if len(lines) > 0 {
		ui.draft.Set(strings.TrimSuffix(strings.Join(append(lines, ui.draft.Text()), "\n"), "\n"))
	}
}

// cancel stops the tasks, and refuses a question from anyone else.
func (ui *UI) cancel() {
	for _, t := range []*task{ui.work.main, ui.work.side} {
		if t != nil {
			t.cancel(errCancelled)
		}
	}
	if ui.asked() {
		ui.settle(chat.Answer{Verdict: chat.No})
	}
}
