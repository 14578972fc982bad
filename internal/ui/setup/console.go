package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"cell/internal/safety/untrusted"
)

// console asks questions a line at a time, and leaves editing to the terminal.
type console struct {
	ctx context.Context
	in  *os.File
	out io.Writer
}

// Read gives one byte, so that what is typed after the last answer stays in the
// terminal for the prompt.
func (c console) Read(p []byte) (int, error) {
	var b [1]byte
	done := make(chan error, 1)
	if c.ctx.Err() == nil {
		go func() {
			_, err := io.ReadFull(c.in, b[:])
			done <- err
		}()
	}
	select {
	case <-c.ctx.Done():
		return 0, c.ctx.Err()
	case err := <-done:
		if err != nil {
			return 0, err
		}
		return copy(p, b[:]), nil
	}
}

func (c console) Write(p []byte) (int, error) { return c.out.Write(p) }

// say prints a paragraph, folded between words. A long path stays whole, so
// that it can be copied.
func (c console) say(format string, args ...any) {
	width, _, err := term.GetSize(int(c.in.Fd()))
	if err != nil || width <= 0 {
		width = 80
	}
	fmt.Fprintln(c, ansi.Wordwrap(untrusted.Printable(fmt.Sprintf(format, args...)), width, ""))
}

// ask repeats a question until accept takes the answer. Enter alone answers
// with the default.
func (c console) ask(label, byDefault string, accept func(answer string) error) error {
	if byDefault != "" {
		label += " [" + untrusted.Line(byDefault) + "]"
	}
	for {
		fmt.Fprint(c, label+": ")
		answer, err := c.line()
		if err != nil {
			return err
		}
		if answer == "" {
			answer = byDefault
		}
		if strings.ContainsFunc(answer, unicode.IsControl) && answer != byDefault {
			c.say("That has an arrow or control key in it; type it again.")
		} else if err := accept(answer); err == nil {
			return nil
		} else {
			c.say("%v", err)
		}
	}
}

func (c console) line() (string, error) {
	var line []byte
	for b := make([]byte, 1); b[0] != '\n'; line = append(line, b[0]) {
		if _, err := c.Read(b); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(line)), nil
}

// secret reads a line without echo. Unlike [term.ReadPassword] it can be left by
// Ctrl+D or the context, and it shows the label only once echo is off.
func (c console) secret(label string) (answer string, err error) {
	fd := int(c.in.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	answer, err = term.NewTerminal(c, "").ReadPassword(label + ": ")
	if errors.Is(err, term.ErrPasteIndicator) {
		err = nil
	}
	return strings.TrimSpace(answer), errors.Join(err, term.Restore(fd, before))
}

// item prints one choice of a menu.
func (c console) item(number int, text string) {
	fmt.Fprintf(c, "%3d  %s\n", number, untrusted.Line(text))
}

// choose shows a menu whose first choice is the default, and returns an index.
func (c console) choose(label string, choices ...string) (index int, err error) {
	for i, choice := range choices {
		c.item(i+1, choice)
	}
	err = c.ask(label, "1", func(answer string) error {
		var ok bool
		index, ok = numbered(answer, len(choices))
		if !ok {
			return fmt.Errorf("type a number from 1 to %d", len(choices))
		}
		return nil
	})
	return index, err
}

// numbered returns the index that an answer picks from a menu of n choices.
func numbered(answer string, n int) (index int, ok bool) {
	number, err := strconv.Atoi(answer)
	return number - 1, err == nil && 1 <= number && number <= n
}
