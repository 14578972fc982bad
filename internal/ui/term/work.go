package term

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/crash"
	"cell/internal/ui/command"
)

// work is the input that has been sent, and has not yet had its effect. It takes
// effect in order: one job at a time, and beside a long one, one more.
type work struct {
	main, side *job
	done       chan *job
	turning    bool     // main is a turn that can be steered
	waiting    []string // for a job
	steered    []string // for the turn's next round
}

// job is one input being carried out.
type job struct {
	input  string
	began  time.Time
	cancel context.CancelCauseFunc

	// These are the job's own until it is done.
	command.Result
	printed   strings.Builder
	err       error
	tooLate   bool // it was to steer a turn, which had ended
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

func isMessage(input string) bool { return !command.Is(input) && !strings.HasPrefix(input, "!") }

// advance starts the next input, if its time has come.
func (ui *UI) advance(ctx context.Context) {
	w := &ui.work
	if len(w.waiting) == 0 || w.side != nil || ui.leaving {
		return
	}
	j := &job{input: w.waiting[0], began: time.Now()}
	steers := w.main != nil && isMessage(j.input)
	switch {
	case w.main == nil:
		w.main = j
	case w.turning, !steers && time.Since(w.main.began) > 3*tick:
		w.side = j
	default:
		return
	}
	if w.waiting = w.waiting[1:]; steers {
		w.steered = append(w.steered, j.input)
	} else {
		ui.view.echo(shown(j.input))
	}
	ctx, j.cancel = context.WithCancelCause(ctx)
	go func() {
		defer crash.Guard(ctx)
		j.err = ui.carryOut(ctx, j, steers)
		j.cancelled = ctx.Err() != nil
		j.cancel(nil)
		w.done <- j
	}()
}

// carryOut runs beside the loop, and touches only the app and its own job.
func (ui *UI) carryOut(ctx context.Context, j *job, steers bool) (err error) {
	if command.Is(j.input) {
		j.Result, err = command.Run(ctx, ui.app, j.input, &j.printed)
		return err
	}
	if line, ok := strings.CutPrefix(j.input, "!"); ok {
		return ui.app.Shell(ctx, line)
	}
	message, media, err := ui.app.Attach(ctx, j.input)
	if err != nil {
		return err
	}
	if steers {
		j.tooLate = !ui.app.Steer(message, media...)
		return nil
	}
	outcome, err := ui.app.Submit(ctx, message, media...)
	if err == nil {
		j.Outcome = &outcome
	}
	return err
}

func (ui *UI) finish(j *job) {
	w, v := &ui.work, ui.view
	wasMain := j == w.main
	if wasMain {
		w.main, w.turning, v.doing = nil, false, ""
	} else {
		w.side = nil
	}

	if strings.HasPrefix(j.printed.String(), "--- ") {
		ui.screen.print(v.colourDiff(j.printed.String())...)
	} else {
		v.say(plain, j.printed.String())
	}
	switch {
	case j.Outcome != nil:
	case j.cancelled:
		v.say(yellow, "[cancelled]")
	case j.err != nil:
		v.say(red, j.err.Error())
	}
	if j.Resumed {
		ui.recall()
	}
	if wasMain {
		ui.screen.space()
	}
	if j.err != nil && isMessage(j.input) {
		w.steered = slices.DeleteFunc(w.steered, func(input string) bool { return input == j.input })
		ui.giveBack(j.input)
	}
	if !w.busy() {
		ui.reclaim(j)
	}
	if j.Exit {
		ui.leave()
	}
}

// reclaim takes back the steering that came too late for its turn. After an
// answer it opens the next turn; otherwise the person gets to think again.
func (ui *UI) reclaim(last *job) {
	w := &ui.work
	w.waiting, w.steered = append(ui.app.Unsent(), w.waiting...), nil
	if last.tooLate {
		w.waiting = append([]string{last.input}, w.waiting...)
	}
	if last.Outcome != nil && last.Outcome.Ending != chat.Answered {
		ui.giveBackMessages()
	}
}

func (ui *UI) giveBackMessages() {
	var messages []string
	ui.work.waiting = slices.DeleteFunc(ui.work.waiting, func(input string) bool {
		if isMessage(input) {
			messages = append(messages, input)
		}
		return isMessage(input)
	})
	ui.giveBack(messages...)
}

// giveBack returns text that was not sent to the draft.
func (ui *UI) giveBack(inputs ...string) {
	if len(inputs) > 0 {
		ui.draft.Set(strings.TrimSuffix(strings.Join(append(inputs, ui.draft.Text()), "\n"), "\n"))
	}
}

// cancel stops the jobs, and refuses a question from anyone else.
func (ui *UI) cancel() {
	for _, j := range []*job{ui.work.main, ui.work.side} {
		if j != nil {
			j.cancel(errCancelled)
		}
	}
	if ui.asked() {
		ui.settle(chat.Answer{Verdict: chat.No})
	}
}
