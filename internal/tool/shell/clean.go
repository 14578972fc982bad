package shell

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxPending is how much of an unfinished line is held back, in case a carriage
// return overwrites it.
const maxPending = 16 << 10

// cleaner turns a command's bytes into what a terminal would leave on screen:
// valid UTF-8 with no escape sequences, and only the last state of a progress
// line. It passes text on a line at a time, and is safe for goroutines.
type cleaner struct {
	mu      sync.Mutex
	emit    func(text []byte) // must not keep text; nil once closed
	pending []byte
	garbled bool // bytes that are not text have been passed on
	midLine bool // the start of the pending line has been passed on
}

func (c *cleaner) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.emit == nil {
		return len(data), nil
	}
	c.pending = append(c.pending, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		c.pass(len(c.pending) - len(data) + end + 1)
	}
	if len(c.pending) > maxPending {
		// Keep the last two states, as the very last may be only an erasure.
		last := max(0, bytes.LastIndexByte(c.pending, '\r'))
		c.drop(max(0, bytes.LastIndexByte(c.pending[:last], '\r')))
	}
	if len(c.pending) > maxPending {
		c.pass(complete(c.pending))
	}
	return len(data), nil
}

// flush passes on an unfinished line, unless it is a progress line.
func (c *cleaner) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.emit != nil && !bytes.ContainsRune(c.pending, '\r') {
		c.pass(complete(c.pending))
	}
}

// reveal passes on an unfinished line, whatever it is.
func (c *cleaner) reveal() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pass(complete(c.pending))
}

const notUTF8 = "[some output was not UTF-8, and shows as \ufffd; pipe it through iconv -f ENCODING -t UTF-8, " +
	"or od -c if it is binary]\n"

// hint explains the bytes that have been replaced since it was last called, if any.
func (c *cleaner) hint() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.garbled {
		return ""
	}
	c.garbled = false
	return notUTF8
}

// finish passes on all that is held back.
func (c *cleaner) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pass(len(c.pending))
}

// close finishes, and discards whatever is written later.
func (c *cleaner) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pass(len(c.pending))
	c.emit, c.pending = nil, nil
}

func (c *cleaner) pass(n int) {
	c.garbled = c.garbled || !utf8.Valid(c.pending[:n]) || looksLikeUTF16(c.pending[:n])
	text := clean(c.pending[:n])
	if len(text) > 0 {
		if c.midLine && c.pending[0] == '\r' && text[0] != '\n' {
			c.emit([]byte("\n")) // too late to overwrite
		}
		c.emit(text)
		c.midLine = text[len(text)-1] != '\n'
	}
	c.drop(n)
}

// looksLikeUTF16 tells its many NULs from the few that separate names, as after find -print0.
func looksLikeUTF16(data []byte) bool {
	return len(data) >= 4 && bytes.Count(data, []byte{0})*5 >= len(data)*2
}

func (c *cleaner) drop(n int) {
	c.pending = c.pending[:copy(c.pending, c.pending[n:])]
}

// complete returns how much of data can be cleaned without splitting a
// character or a colour code that is still arriving.
func complete(data []byte) int {
	from := max(0, len(data)-64)
	i := bytes.LastIndexByte(data[from:], ansi.ESC)
	if i >= 0 && !bytes.ContainsFunc(data[from+i:], unicode.IsLetter) {
		return from + i
	}
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

func clean(data []byte) []byte {
	if bytes.IndexByte(data, 0) >= 0 {
		data = bytes.Clone(data)
		for i, b := range data {
			if b == 0 {
				data[i] = 0xff // invalid, and so replaced with the rest
			}
		}
	}
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	if bytes.IndexByte(data, ansi.ESC) < 0 && bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	// Line by line, so that an unterminated sequence swallows no more than one.
	text := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		if bytes.IndexByte(line, ansi.ESC) >= 0 {
			line = []byte(ansi.Strip(string(line)))
		}
		line = bytes.TrimRight(line, "\r")
		text = append(text, line[bytes.LastIndexByte(line, '\r')+1:]...)
		if ended {
			text = append(text, '\n')
		}
	}
	return text
}
