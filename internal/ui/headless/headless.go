// Package headless is the front end for scripts. It never waits for a person.
//
// As text, stdout gets the final answer and nothing else, and progress goes to
// stderr. As JSON, stdout gets one event a line.
package headless

import (
	"context"
	"fmt"
	"io"
	"strings"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/command"
)

// Options are the streams and flags of a headless run.
type Options struct {
	Stdout, Stderr io.Writer
	JSON           bool
	Color          bool // on stderr
	// Unheard is called when stdout takes no more events, to stop the run.
	Unheard func()
}

// UI shows one run. Give its [UI.Sink] and [UI.Ask] to the app, and end with
// [UI.Finish].
type UI struct {
	Options
	// Waiting names the jobs that the run leaves at a pause, for [UI.Finish] to say.
	Waiting []string

	queue   *chat.Queue
	finish  chan struct{}
	drained chan struct{}
	denied  int // in the turns of all agents
}

// New starts showing events.
func New(o Options) *UI {
	ui := &UI{Options: o, queue: chat.NewQueue(), finish: make(chan struct{}), drained: make(chan struct{})}
	go ui.drain()
	return ui
}

// Sink takes an event, however slowly the output is being read.
func (ui *UI) Sink(e chat.Event) {
	switch e.What.(type) {
	case chat.CallProgress, chat.RoundStarted:
		return
	case chat.TextDelta, chat.ReasoningDelta, chat.RoundEnded:
		if !ui.JSON {
			return
		}
	}
	ui.queue.Put(e)
}

func (ui *UI) drain() {
	defer close(ui.drained)
	for last := false; !last; {
		select {
		case <-ui.queue.Ready():
		case <-ui.finish:
			last = true
		}
		for _, e := range ui.queue.Take() {
			if ended, ok := e.What.(chat.TurnEnded); ok {
				ui.denied += ended.Denied
			}
			if !ui.JSON || !ui.printEvent(e) {
				ui.printProgress(e)
			}
		}
	}
}

// Ask has nobody to ask, and says how the call could be let through.
func (ui *UI) Ask(_ context.Context, q chat.Question) chat.Answer {
	way := "pass --yes to let it through"
	switch {
	case q.PersonOnly:
		way = "only a person can grant that"
	case len(q.Rules) > 0:
		var flags []string
		for _, rule := range q.Rules {
			flags = append(flags, "--allow '"+strings.ReplaceAll(rule, "'", `'\''`)+"'")
		}
		way = "pass " + strings.Join(flags, " ") + " or --yes to let it through"
	}
	why := ""
	if q.Why != "" {
		why = " (" + q.Why + ")"
	}
	ui.Sink(chat.Event{
		Source: q.Source,
		What:   chat.Info{Warning: true, Text: fmt.Sprintf("%s needs an approval%s: %s", q.Tool, why, way)},
	})
	return chat.Answer{Verdict: chat.Nobody}
}

// Run carries out the input. A command's output takes the place of the answer.
func (ui *UI) Run(ctx context.Context, a *app.App, in input.Input) (chat.Outcome, error) {
	// A command may be what sets a provider up, so it needs no model.
	model := strings.Trim(a.Config().CurrentProvider+":"+a.Config().CurrentModel, ":")
	if in.Kind() == input.Message {
		current, err := a.Models.Current(ctx)
		if err != nil {
			return chat.Outcome{}, err
		}
		model = current.Name()
	}
	if ui.JSON {
		ui.printJSON(sessionEvent{header{Type: "session"}, a.Session().ID, a.Session().Dir, model})
	}
	result, err := input.Dispatch(ctx, a, command.Run, in)
	if result.Outcome != nil {
		return ui.answerOnly(afterWakes(ctx, a.Session(), *result.Outcome)), err
	}
	return chat.Outcome{Ending: chat.Answered, Text: result.Printed}, err
}

// afterWakes waits for the jobs that a turn left running, and with teamwork_wake on
// gives the model a turn on how they ended. It returns the outcome of the last turn.
func afterWakes(ctx context.Context, s *app.Session, o chat.Outcome) chat.Outcome {
	for o.Ending == chat.Answered {
		s.Team.Wait(ctx)
		if ctx.Err() != nil || !s.Waker.Due() {
			break
		}
		next, err := s.Waker.Wake(ctx)
		if err != nil {
			return chat.Outcome{Ending: chat.Stalled, Text: o.Text, Err: err}
		}
		o = next
	}
	return o
}

// answerOnly moves the text of an unfinished turn to stderr, so that the next
// program in a pipe cannot take it for an answer. JSON has a reason beside it.
func (ui *UI) answerOnly(o chat.Outcome) chat.Outcome {
	if !ui.JSON && o.Ending != chat.Answered && o.Text != "" {
		ui.Sink(chat.Event{What: chat.Info{Text: "unfinished reply: " + o.Text}})
		o.Text = ""
	}
	return o
}

// Finish shows the events that are left, and how the run ended. The error says
// that stdout did not take it.
func (ui *UI) Finish(o chat.Outcome) error {
	close(ui.finish)
	<-ui.drained

	switch {
	case o.Ending == chat.Failed:
		ui.printLine(red, "cell: "+o.Err.Error())
	case o.Err != nil:
		ui.printLine(yellow, fmt.Sprintf("cell: %s: %v", o.Ending, o.Err))
	}
	for _, id := range ui.Waiting {
		ui.printLine(yellow, fmt.Sprintf(`cell: %s is waiting; go on with: cell -c -p "/teamworks resume %[1]s"`, id))
	}
	if ui.JSON {
		end := endEvent{header: header{Type: "end"}, Reason: o.Ending, Text: o.Text, Denied: ui.denied, Waiting: ui.Waiting}
		if o.Err != nil {
			end.Error = o.Err.Error()
		}
		return writeJSON(ui.Stdout, end)
	}
	if o.Text == "" {
		return nil
	}
	_, err := fmt.Fprintln(ui.Stdout, strings.TrimSuffix(untrusted.Printable(o.Text), "\n"))
	return err
}
