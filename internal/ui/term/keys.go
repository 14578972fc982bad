package term

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/term"

	"cell/internal/sys/text"
	"cell/internal/ui/command"
	"cell/internal/ui/term/editor"
)

// editor returns where keys go. A question has its own, so that the draft is kept.
func (ui *UI) editor() *editor.Editor {
	if ui.questions.onScreen() {
		return ui.questions.current.answer
	}
	return ui.draft
}

func (ui *UI) press(ctx context.Context, key uv.Key) {
	e, name := ui.editor(), key.Keystroke()
	if ui.escapes.twice(name, ui.idle()) {
		ui.work.waiting = append(ui.work.waiting, "/rewind")
		return
	}
	if key.Text != "" && key.Mod&(uv.ModCtrl|uv.ModAlt) == 0 {
		e.Insert(key.Text)
		return
	}
	if name == "ctrl+j" && time.Since(ui.console.typedAhead) < tick {
		name = "enter" // typed ahead, while the terminal still turned it into a newline
	}
	if ui.questions.press(name) || e.Press(name) {
		return
	}
	if interrupts(name) && ui.watch.active() && !ui.questions.onScreen() {
		ui.watch.stop()
		return
	}
	switch name {
	case "enter":
		ui.enter()
	case "esc", "alt+esc": // the second is Esc pressed twice
		ui.cancel()
	case "ctrl+c":
		switch {
		case ui.work.busy() || ui.questions.onScreen():
			ui.cancel()
		case !e.Empty():
			e.Set("")
		default:
			ui.leave()
		}
	case "ctrl+d":
		ui.leave()
	case "ctrl+l":
		ui.screen.clear()
	case "ctrl+g":
		ui.lend(func() error { return ui.editElsewhere(ctx) })
	case "ctrl+o":
		ui.work.pager.openLast(ctx)
	case "ctrl+z":
		ui.lend(suspend)
	}
}

func (ui *UI) enter() {
	if ui.questions.onScreen() {
		ui.questions.answer()
		return
	}
	input := ui.draft.Text()
	ui.draft.Set("")
	if strings.TrimSpace(input) != "" {
		ui.draft.Remember(shown(input))
		ui.work.waiting = append(ui.work.waiting, input)
	}
}

// shown returns input as it may be shown and remembered: with no key in it.
func shown(input string) string { return command.Redact(input) }

func (ui *UI) lend(use func() error) {
	ui.screen.draw(rows{})
	ui.lent.Store(true)
	if err := ui.console.lend(use); err != nil {
		ui.view.say(red, err.Error())
	}
}

// editElsewhere opens the draft in the person's own editor, which ends with ctx.
func (ui *UI) editElsewhere(ctx context.Context) error {
	file, err := os.CreateTemp("", "cell-*.md")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(ui.editor().Text())
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	cmd := editorCommand(ctx, cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")), file.Name())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = ui.In, ui.Out, ui.Out
	cmd.WaitDelay = 2 * time.Second
	// An editor that is killed cannot undo its own modes.
	if modes, err := term.GetState(int(ui.In.Fd())); err == nil {
		defer func() { _ = term.Restore(int(ui.In.Fd()), modes) }()
	}
	if err := cmd.Run(); err != nil {
		return errors.New("the editor failed, so the draft is as it was: " + err.Error())
	}
	edited, err := os.ReadFile(file.Name())
	if err == nil {
		ui.editor().Set("")
		ui.editor().Insert(strings.TrimRight(text.Decode(edited), "\r\n"))
	}
	return err
}
