package shell

import (
	"fmt"
	"sync"
)

// maxLive is the most output that one report of progress holds.
const maxLive = 4 << 10

// capture collects a foreground command's output.
type capture struct {
	create func(kind string) (*outputFile, error)
	limit  int

	mu             sync.Mutex
	stdout, stderr excerpt
	live           tail   // not yet shown as progress
	unsaved        []byte // both streams as they came, until a file is needed
	file           *outputFile
	err            error  // why there is no file
	saved          string // the path of the file, once it is complete
}

// divider comes before what a command wrote to stderr.
const divider = "[stderr]\n"

func newCapture(create func(kind string) (*outputFile, error), limit int) *capture {
	stream := excerpt{tail: tail{size: limit}}
	return &capture{create: create, limit: limit, stdout: stream, stderr: stream, live: tail{size: maxLive}}
}

// into returns the writer for c.stdout or c.stderr.
func (c *capture) into(stream *excerpt) *cleaner {
	return &cleaner{emit: func(text []byte) {
		c.mu.Lock()
		defer c.mu.Unlock()
		stream.add(text)
		c.live.add(text)
		if c.file != nil {
			c.file.add(text)
		} else {
			c.unsaved = append(c.unsaved, text...)
			if len(c.unsaved) > c.limit {
				c.spill()
			}
		}
	}}
}

func (c *capture) spill() {
	if c.file == nil && c.err == nil {
		c.file, c.err = c.create("exec")
		if c.err == nil {
			c.file.add(c.unsaved)
		}
	}
	c.unsaved = nil
}

// report shows what has come since it was last called.
func (c *capture) report(progress func(string)) {
	c.mu.Lock()
	text := c.live.last(maxLive)
	c.live.data = c.live.data[:0]
	c.mu.Unlock()
	if text != "" {
		progress(text)
	}
}

// result lays out the output and then footer, within the limit. The writers
// must be closed.
func (c *capture) result(footer string) string {
	room := c.limit - len(footer) - len(divider) - 2 // each stream may lack its last newline
	if c.stdout.total+c.stderr.total > max(0, room) {
		note := c.save()
		footer, room = note+footer, room-len(note)
	}
	// Each stream may have half the room, and whatever the other leaves.
	room = max(0, room)
	forStderr := min(c.stderr.total, max(room/2, room-c.stdout.total))
	text := endLine(c.stdout.within(room - forStderr))
	if c.stderr.total > 0 {
		text += divider + endLine(c.stderr.within(forStderr))
	}
	return text + footer
}

// save completes the file, and tells the model how to get what was cut.
func (c *capture) save() string {
	c.spill()
	if c.err == nil {
		c.file.close()
		c.err = c.file.err
	}
	switch {
	case c.err != nil:
		return fmt.Sprintf("[output was cut, and could not be saved: %v]\n", c.err)
	case c.file.full:
		c.saved = c.file.path()
		return fmt.Sprintf("[output was cut; use read or rg on its first 64 MiB in %s]\n", c.file.path())
	}
	c.saved = c.file.path()
	return c.savedNote()
}

func (c *capture) savedNote() string {
	return fmt.Sprintf("[output was cut; use read or rg on all of it in %s]\n", c.saved)
}
