package term

import (
	"context"

	"cell/internal/app/input"
	"cell/internal/sys/crash"
)

// watch prints what a command goes on to follow, such as a child's calls. It is
// not a task: the prompt stays free, and ending it cancels nothing else.
type watch struct {
	view *view

	name   string      // of what is followed
	more   chan update // nil while nothing is
	cancel context.CancelFunc
}

// update is more to print, or the last word.
type update struct {
	text string
	last bool
	err  error
}

// start follows f, in place of what was followed before.
func (w *watch) start(ctx context.Context, f *input.Follow) {
	w.stop()
	more := make(chan update)
	ctx, w.cancel = context.WithCancel(ctx)
	w.name, w.more = f.Name, more
	send := func(u update) {
		select {
		case more <- u:
		case <-ctx.Done():
		}
	}
	go func() {
		defer crash.Guard(ctx)
		err := f.Run(ctx, func(text string) { send(update{text: text}) })
		send(update{last: true, err: err})
	}()
}

func (w *watch) active() bool { return w.more != nil }

func (w *watch) show(u update) {
	w.view.screen.print(w.view.colourDiff(u.text)...)
	if u.err != nil {
		w.view.say(red, u.err.Error())
	}
	if u.last {
		w.end()
	}
}

// stop ends the watch before what it follows has ended.
func (w *watch) stop() {
	if w.active() {
		w.view.say(dim, "no longer watching "+w.name)
		w.end()
	}
}

func (w *watch) end() {
	w.cancel()
	w.more = nil
}

func (w *watch) statusRow() []string {
	if !w.active() {
		return nil
	}
	return []string{w.view.paint(dim, "esc stops watching "+w.name)}
}
