package term

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"cell/internal/safety/untrusted"
)

// afterPager undoes what a pager that was killed may have left on. Entering the
// alternate screen first makes leaving it harmless where the pager already has.
const afterPager = ansi.SetModeAltScreenSaveCursor + ansi.ResetModeAltScreenSaveCursor +
	ansi.SaveCursor + "\x1b[r" + ansi.RestoreCursor + // scrolling margins
	"\x1b[?1;1000;1002;1003;1006l" + // cursor keys and the mouse
	ansi.KeypadNumericMode + ansi.SetModeAutoWrap + ansi.ResetStyle

// pager shows what is too long for the window.
type pager struct {
	console *console
	view    *view
	lend    func(use func() error)
}

// openLast shows the last call's result whole.
func (p pager) openLast(ctx context.Context) {
	last := p.view.last
	if last == nil {
		p.view.say(dim, "there is no result to open yet")
		return
	}
	p.view.screen.space()
	p.show(ctx, last.whole(p.view.width()), last.Saved)
	p.view.screen.space()
}

// show pages painted lines, or prints them if they fit or no pager works. Where
// they are a part of the file at saved, the pager gets the file.
func (p pager) show(ctx context.Context, lines []string, saved string) {
	program := pagerProgram()
	if program == "" || p.console.dumb || saved == "" && p.fits(lines) {
		p.view.screen.print(lines...)
		return
	}
	p.lend(func() error {
		content := strings.Join(lines, "\n") + "\n"
		all, err := os.ReadFile(saved)
		if err == nil { // or there is none, or a clean-up has removed it
			content = lines[0] + "\n" + untrusted.Printable(string(all))
		}
		if err := p.run(ctx, program, strings.NewReader(content)); err != nil {
			p.view.screen.print(lines...)
			return fmt.Errorf("the pager (%s) failed: %w", program, err)
		}
		return nil
	})
}

func (p pager) fits(lines []string) bool {
	width, height := p.console.size()
	for _, line := range lines[:min(len(lines), height)] {
		height -= max((ansi.StringWidth(line)+width-1)/width, 1)
	}
	const promptRows = 3
	return height >= promptRows
}

// pagerProgram returns "" for none. As with git, an empty PAGER or cat asks for that.
func pagerProgram() string {
	program, set := os.LookupEnv("PAGER")
	if !set {
		if _, err := exec.LookPath("less"); err == nil {
			return "less"
		}
	}
	program = strings.TrimSpace(program)
	if program == "cat" {
		return ""
	}
	return program
}

func (p pager) run(ctx context.Context, program string, content io.Reader) error {
	cmd := userCommand(ctx, program)
	cmd.Env = append(os.Environ(),
		"LESS=-R "+os.Getenv("LESS"), "LESSCHARSET="+cmp.Or(os.Getenv("LESSCHARSET"), "utf-8"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = content, p.console.out, p.console.out
	cmd.WaitDelay = time.Second

	fd := int(p.console.in.Fd())
	if modes, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, modes) }()
	}
	defer func() {
		defer EnableEscapes(p.console.out)()
		p.console.send(afterPager)
	}()
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}
