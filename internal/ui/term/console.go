package term

import (
	"context"
	"os"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"cell/internal/sys/crash"
)

// hangUp is the input that says there will be no more.
type hangUp struct{}

// console is the terminal's modes and its input.
type console struct {
	in, out *os.File
	dumb    bool
	getenv  func(string) string
	input   chan uv.Event
	// typedAhead is when the terminal was taken with whole lines already waiting.
	typedAhead time.Time

	mu      sync.Mutex
	restore func() // nil while the terminal is as it was found
	title   string // empty while the window has its own
}

// enter takes the terminal: raw keys, Shift+Enter, and pastes in one piece.
func (c *console) enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if lineWaiting(c.in) {
		c.typedAhead = time.Now()
	}
	state, err := term.MakeRaw(int(c.in.Fd()))
	if err != nil {
		return err
	}
	restoreOutput := EnableEscapes(c.out)
	stopReading, err := c.read()
	c.restore = func() {
		stopReading()
		c.restoreTitle()
		c.send(unreportKeys + ansi.ResetModeBracketedPaste + ansi.ShowCursor)
		restoreOutput()
		_ = term.Restore(int(c.in.Fd()), state) // fails only if the terminal is gone
	}
	if err != nil {
		c.restore()
		return err
	}
	c.send(ansi.SetModeBracketedPaste + reportKeys)
	return nil
}

// leave gives the terminal back. Any goroutine may call it, any number of times.
func (c *console) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.restore != nil {
		c.restore()
		c.restore = nil
	}
}

// lend gives the terminal to something else for as long as use takes.
func (c *console) lend(use func() error) error {
	c.leave()
	err := use()
	if c.enter() != nil {
		c.input <- hangUp{}
	}
	return err
}

// The terminal keeps a stack of titles.
const (
	pushTitle = "\x1b[22;2t"
	popTitle  = "\x1b[23;2t"
)

func titled(title string) string { return "\x1b]2;" + safeInSequence(title) + endOfString }

// setTitle names the window, until the terminal is given back.
func (c *console) setTitle(title string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.restore == nil || title == c.title || c.getenv("TERM") == "linux" { // which has no window
		return
	}
	if c.title == "" {
		c.send(pushTitle)
	}
	c.title = title
	c.send(titled(title))
}

func (c *console) restoreTitle() {
	if c.title != "" {
		c.title = ""
		c.send(titled("") + popTitle) // a terminal with no stack shows its default for an empty title
	}
}

func (c *console) send(sequences string) {
	if !c.dumb {
		_, _ = c.out.WriteString(sequences)
	}
}

// read decodes input until stop is called, and then takes no further byte.
func (c *console) read() (stop func(), err error) {
	if c.input == nil {
		c.input = make(chan uv.Event, 4096)
	}
	source, err := uv.NewCancelReader(c.in)
	if err != nil {
		return func() {}, err
	}
	ctx, cancel := context.WithCancel(crash.Before(context.Background(), c.leave))
	decoded, ended := make(chan uv.Event), make(chan struct{})
	go func() {
		defer crash.Guard(ctx) // runs after the close below, which leave waits for
		defer close(decoded)
		_ = uv.NewTerminalReader(source, c.getenv("TERM")).StreamEvents(ctx, decoded)
		decoded <- hangUp{}
	}()
	go func() {
		defer crash.Guard(ctx)
		defer close(ended)
		for event := range decoded {
			key, pressed := event.(uv.KeyPressEvent)
			if pressed {
				event = uv.KeyPressEvent(usualKey(uv.Key(key)))
			}
			if ctx.Err() == nil {
				select {
				case c.input <- event:
				case <-ctx.Done():
				}
			}
		}
	}()
	return func() {
		cancel()
		if source.Cancel() {
			<-ended
		}
		_ = source.Close()
	}, nil
}

func (c *console) size() (width, height int) {
	width, height, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return max(width, 4), max(height, 2)
}
