// Package term is the interactive front end: a scrolling terminal program.
//
// What is finished is printed once, unwrapped, and belongs to the scrollback.
// Only a few rows at the bottom are live (see screen). One goroutine owns all
// state: it takes keys, events and questions, and then draws. Turns and commands
// run beside it as tasks.
package term

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/sys/crash"
	"cell/internal/ui/term/editor"
)

// Options are the terminal, and what it can show.
type Options struct {
	In, Out *os.File
	Color   bool
	Dumb    bool // it knows no escape sequence
	Verbose bool // show results whole
}

// UI is the terminal. Give its [UI.Sink] and [UI.Ask] to the app, then [UI.Run] it.
type UI struct {
	Options
	events *chat.Queue

	app       *app.App
	console   *console
	screen    *screen
	view      *view
	draft     *editor.Editor
	menu      *menu
	lastKey   time.Time
	questions questions
	work      work
	watch     watch
	status    status
	plan      planOffer
	alerts    alerts
	escapes   escapes
	leaving   bool
	lent      atomic.Bool
}

// New touches nothing until [UI.Run].
func New(o Options) *UI {
	ui := &UI{Options: o, events: chat.NewQueue(), draft: editor.New()}
	ui.console = &console{in: o.In, out: o.Out, dumb: o.Dumb, getenv: os.Getenv}
	ui.screen = &screen{out: o.Out, dumb: o.Dumb, size: ui.console.size}
	ui.view = newView(ui.screen, palette(o.Color), o.Verbose)
	ui.questions = questions{view: ui.view, incoming: make(chan *question)}
	ui.work = work{view: ui.view, draft: ui.draft, done: make(chan *task)}
	ui.work.pager = pager{console: ui.console, view: ui.view, lend: ui.lend}
	ui.menu = newMenu(ui.view, ui.draft)
	showChips(&ui.draft.Chips, ui.view)
	ui.watch = watch{view: ui.view}
	ui.status, ui.plan, ui.alerts = status{palette: ui.view.palette}, planOffer{ui: ui}, alerts{ui: ui}
	return ui
}

// Sink takes an event, however slow the terminal is.
func (ui *UI) Sink(e chat.Event) { ui.events.Put(e) }

// Ask puts a question to the person.
func (ui *UI) Ask(ctx context.Context, q chat.Question) chat.Answer { return ui.questions.ask(ctx, q) }

// Lent reports that another program, such as an editor, has the terminal. It
// holds until the next key, since a signal may arrive after that program has died of it.
func (ui *UI) Lent() bool { return ui.lent.Load() }

// Guarded returns a context under which a panic first gives the terminal back.
func (ui *UI) Guarded(ctx context.Context) context.Context {
	return crash.Before(ctx, ui.console.leave)
}

// Write shows a line of the log.
func (ui *UI) Write(line []byte) (int, error) {
	ui.Sink(chat.Event{What: chat.Info{Text: string(line)}})
	return len(line), nil
}

// frame is the least time between two draws that events cause, and tick how
// often the spinner turns.
const (
	frame = 16 * time.Millisecond
	tick  = 100 * time.Millisecond
)

// Run is the prompt, until the person leaves or ctx is done. It returns when
// its tasks have ended, with the terminal as it found it.
func (ui *UI) Run(ctx context.Context, a *app.App) error {
	ui.app, ui.work.app, ui.status.app = a, a, a
	ui.menu.app = a
	ctx = ui.Guarded(ctx)
	if err := ui.console.enter(); err != nil {
		return fmt.Errorf("cannot use the terminal: %w", err)
	}
	defer ui.console.leave()
	// A second signal ends the process without waiting for this function.
	defer context.AfterFunc(ctx, ui.console.leave)()
	resized, stop := ui.console.resizes()
	defer stop()

	ui.greet()
	ui.status.measure(ctx)
	var rested <-chan time.Time // set for one frame after events are drawn; later ones wait for it
	signalled := ctx.Done()
	for !ui.leaving || ui.work.busy() {
		ui.showEvents()
		if !ui.leaving {
			ui.work.advance(ctx)
		}
		ui.offerQuestion(ctx)
		ui.plan.update()
		ui.alerts.update()
		ui.menu.update(ctx)
		ui.screen.draw(ui.liveRows())

		var ticked <-chan time.Time
		if ui.work.busy() || ui.questions.current != nil || ui.view.animated() || ui.plan.pending() {
			ticked = time.After(tick)
		}
		for waiting := true; waiting; {
			ready := ui.events.Ready()
			if rested != nil {
				ready = nil
			}
			waiting = false
			select {
			case <-rested:
				rested, waiting = nil, true
			case <-ready:
				rested = time.After(frame)
			case input := <-ui.console.input:
				ui.take(ctx, input)
				ui.takeTyped(ctx)
			case ui.questions.current = <-ui.questions.next():
			case t := <-ui.work.done:
				ui.showEvents()
				ui.work.finish(ctx, t)
				ui.plan.finished(t)
				ui.alerts.finished(t)
				if t.Outcome == nil {
					ui.status.measure(ctx)
				}
				if t.Follow != nil {
					ui.watch.start(ctx, t.Follow)
				}
				if t.Exit {
					ui.leave()
				}
			case d := <-ui.menu.arrived:
				for _, input := range ui.menu.receive(d) {
					ui.take(ctx, input)
				}
			case u := <-ui.watch.more:
				ui.watch.show(u)
			case <-a.Session().Waker.Ready():
			case f := <-ui.status.measured:
				ui.status.take(f)
			case <-a.Session().Backgrounds.Changed():
			case <-signalled:
				signalled = nil
				ui.leave()
			case <-resized:
			case <-ticked:
			}
		}
	}
	ui.showEvents()
	ui.watch.stop()
	for _, job := range a.Session().Backgrounds.Running() {
		ui.view.say(dim, "stopping "+job)
	}
	ui.screen.draw(rows{})
	return nil
}

func (ui *UI) showEvents() {
	for _, e := range ui.events.Take() {
		ui.work.note(e)
		ui.status.note(e)
		notice, isNotice := e.What.(chat.NoticeDelivered)
		if isNotice {
			notice.Body = ui.app.Session().Notices.Abridged(notice.Body)
			e.What = notice
		}
		ui.view.show(e)
	}
}

// offerQuestion shows the waiting question, once no key that was meant for the
// draft could answer it.
func (ui *UI) offerQuestion(ctx context.Context) {
	ui.questions.dropWithdrawn()
	if !ui.questions.waiting() {
		return
	}
	ui.takeTyped(ctx)
	if len(ui.menu.held) == 0 {
		ui.questions.offer(ui.draft, ui.lastKey)
	}
}

// takeTyped takes the keys that have already arrived.
func (ui *UI) takeTyped(ctx context.Context) {
	for len(ui.console.input) > 0 {
		ui.take(ctx, <-ui.console.input)
	}
}

func (ui *UI) take(ctx context.Context, input uv.Event) {
	ui.lastKey = time.Now()
	ui.lent.Store(false)
	ui.alerts.unseen = ""
	if ui.plan.take(input) || !ui.questions.onScreen() && ui.menu.take(ctx, input) {
		return
	}
	switch input := input.(type) {
	case uv.KeyPressEvent:
		ui.press(ctx, uv.Key(input))
	case uv.PasteEvent:
		if ui.questions.onScreen() {
			ui.editor().Insert(input.Content)
		} else {
			paste(ui.draft, input.Content)
		}
	case hangUp:
		ui.leave()
	}
}

func (ui *UI) leave() {
	ui.leaving = true
	ui.cancel()
}

// cancel stops the tasks, and says no to the question on screen, which may be a background agent's.
func (ui *UI) cancel() {
	ui.work.cancel()
	if ui.questions.onScreen() {
		ui.questions.settle(chat.Answer{Verdict: chat.No})
	}
}
