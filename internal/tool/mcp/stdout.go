package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"cell/internal/sys/text"

	"github.com/tidwall/gjson"
)

// messagesOnly reads a server's stdout without the banners and logs that many
// print there, though the protocol forbids it.
type messagesOnly struct {
	io.Closer
	lines   *bufio.Reader
	unread  []byte
	skipped atomic.Pointer[string] // the start of the last line left out
}

func newMessagesOnly(stdout io.ReadCloser) *messagesOnly {
	return &messagesOnly{Closer: stdout, lines: bufio.NewReaderSize(stdout, 64<<10)}
}

func (m *messagesOnly) Read(p []byte) (int, error) {
	for len(m.unread) == 0 {
		line, err := m.readLine()
		if len(line) == 0 {
			return 0, err
		}
		line = bytes.TrimSpace(line)
		message := messageIn(line)
		if message != nil {
			m.unread = slices.Concat(message, []byte("\n"))
		} else if len(line) > 0 {
			m.skipped.Store(new(text.Excerpt(string(line), 200)))
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

func (m *messagesOnly) readLine() (line []byte, _ error) {
	for len(line) <= maxMessage {
		part, err := m.lines.ReadSlice('\n')
		line = append(line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, errTooLarge
}

// messageIn returns the JSON-RPC message in a line, or nil. A damaged message
// counts as one, so that its call fails at once instead of waiting.
func messageIn(line []byte) []byte {
	start := bytes.IndexByte(line, '{')
	if start < 0 || !gjson.GetBytes(line[start:], "jsonrpc").Exists() {
		return nil
	}
	if start == 0 || string(line[:start]) == "[" { // one message, or a batch
		return line
	}
	// An answer may follow a banner that lacks its newline. A request after
	// other text is rather the server's log of what it was sent.
	rest := line[start:]
	if gjson.ValidBytes(rest) && !gjson.GetBytes(rest, "method").Exists() {
		return rest
	}
	return nil
}

// lastWords is for a server that has failed, since what it printed may say why.
func (m *messagesOnly) lastWords() string {
	skipped := m.skipped.Load()
	if skipped == nil {
		return ""
	}
	return "\nIts stdout had text that is not JSON-RPC, last: " + strconv.Quote(*skipped)
}
