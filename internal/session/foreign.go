package session

import (
	"strings"

	"cell/internal/chat"
	"cell/internal/untrusted"
)

// filterForeign filters the command results that another program recorded.
// cell filters its own before it stores them, and gives each a time.
func filterForeign(messages []*chat.Message) {
	for _, m := range messages {
		if m.Role != chat.Tool || !m.Time.IsZero() {
			continue
		}
		if strings.HasPrefix(m.Content, `<tool_output tool="exec"`) {
			m.Content = filterBody(m.Content)
		} else if m.Name == "exec" {
			m.Content = untrusted.Filter(m.Content)
		}
	}
}

// filterBody spares the wrapper's own lines, which mark the result as data.
func filterBody(wrapped string) string {
	start := strings.IndexByte(wrapped, '\n') + 1
	body := strings.TrimSuffix(strings.TrimRight(wrapped[start:], "\r\n"), "</tool_output>")
	return wrapped[:start] + untrusted.Filter(body) + wrapped[start+len(body):]
}
