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
			// The opening tag quotes the command, and has to stay. The closing one
			// can be part of no phrase.
			body := strings.IndexByte(m.Content, '\n') + 1
			m.Content = m.Content[:body] + untrusted.Filter(m.Content[body:])
		} else if m.Name == "exec" {
			m.Content = untrusted.Filter(m.Content)
		}
	}
}
