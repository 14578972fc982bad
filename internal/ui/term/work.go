package term

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/sys/crash"
	"cell/internal/ui/command"
	"cell/internal/ui/term/editor"
)

// work carries out what the person sends, in order. One task runs at a time, except
// that a side task may run beside a turn or a slow command.
type work struct {
	app   *app.App
	view  *view
	pager pager
	draft *editor.Editor // gets back the messages that were not sent

	main, side *task
	done       chan *task
	turning    bool     // main is a turn that can be steered
	waiting    []string // lines that have no task yet
	steered    []string // messages that the turn will take at its next round
}

// task is one input being carried out.
type task struct {
	line   string // empty for a turn that a job's end began
	began  time.Time
	cancel context.CancelCauseFunc

	// The task's goroutine writes these. Read them only once it is done.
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

// advance starts the next input, if it may run beside those that are running.
func (w *work) advance(ctx context.Context) {
	if len(w.waiting) == 0 && !w.busy() {
		w.wake(ctx)
	}
	if len(w.waiting) == 0 || w.side != nil {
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
		w.view.echo(shown(t.line))
	}
	in := typed(t.line)
	in.Steer = steers
	w.start(ctx, t, func(ctx context.Context) (input.Result, error) {
		return input.Dispatch(ctx, w.app, command.Run, in)
	})
}

// wake starts a turn, if a job's end calls for one. The draft stays as it is.
func (w *work) wake(ctx context.Context) {
	waker := w.app.Session().Waker
	if !waker.Due() {
		return
	}
	w.main = &task{began: time.Now()}
	w.start(ctx, w.main, func(ctx context.Context) (input.Result, error) {
		outcome, err := waker.Wake(ctx)
		if err != nil {
			return input.Result{}, err
		}
		return input.Result{Outcome: &outcome}, nil
	})
}

func (w *work) start(ctx context.Context, t *task, do func(context.Context) (input.Result, error)) {
	ctx, t.cancel = context.WithCancelCause(ctx)
	go func() {
		defer crash.Guard(ctx)
		t.Result, t.err = do(ctx)
		t.cancelled = ctx.Err() != nil
		t.cancel(nil)
		w.done <- t
	}()
}

func (w *work) finish(ctx context.Context, t *task) {
	v := w.view
	wasMain := t == w.main
	if wasMain {
		w.main, w.turning, v.doing = nil, false, ""
	} else {
		w.side = nil
	}

	switch {
	case t.Diff && t.Paged && !t.cancelled:
		w.pager.show(ctx, v.colourDiff(t.Printed), "")
	case t.Diff:
		v.screen.print(v.colourDiff(t.Printed)...)
	default:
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
		recall(w.app.Session(), v, w.draft)
	}
	if t.Draft != "" {
		w.giveBack(t.Draft)
	}
	if wasMain {
		v.screen.space()
	}
	if t.err != nil && t.line != "" && isMessage(t.line) {
		w.steered = slices.DeleteFunc(w.steered, func(line string) bool { return line == t.line })
		w.giveBack(t.line)
	}
	if !w.busy() {
		w.reclaim(t)
	}
}

// reclaim takes back the steering that came too late for its turn. After an
// answer it opens the next turn; otherwise it goes back to the draft.
func (w *work) reclaim(last *task) {
	w.waiting, w.steered = append(w.app.Session().Unsent(), w.waiting...), nil
	if last.TooLate {
		w.waiting = append([]string{last.line}, w.waiting...)
	}
	if last.Outcome != nil && last.Outcome.Ending != chat.Answered {
		w.giveBackMessages()
	}
}

func (w *work) giveBackMessages() {
	var messages []string
	w.waiting = slices.DeleteFunc(w.waiting, func(line string) bool {
		if isMessage(line) {
			messages = append(messages, line)
		}
		return isMessage(line)
	})
	w.giveBack(messages...)
}

// giveBack returns text that was not sent to the draft.
func (w *work) giveBack(lines ...string) {
	if len(lines) > 0 {
		w.draft.Set(strings.TrimSuffix(strings.Join(append(lines, w.draft.Text()), "\n"), "\n"))
	}
}

func (w *work) cancel() {
	for _, t := range []*task{w.main, w.side} {
		if t != nil {
			t.cancel(errCancelled)
		}
	}
}
