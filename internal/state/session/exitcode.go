package session

import (
	"cmp"
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// fillExitCodes gives an exit code to each result of exec that was stored without
// one, as cell.cpp and earlier releases did. Their text ends with "exitcode=N".
func fillExitCodes(messages []*chat.Message) {
	const marker, footerBytes = "exitcode=", 64
	var calls []chat.Call // of the latest reply
	for _, m := range messages {
		if m.Role == chat.Assistant {
			calls = m.Calls
		}
		if m.Role != chat.Tool || m.ExitCode != nil || !strings.Contains(text.Tail(m.Content, footerBytes), marker) {
			continue
		}
		name, body := untrusted.Unwrap(m.Content)
		at := strings.LastIndex(body, marker)
		if at < 0 || cmp.Or(toolOf(calls, m.CallID), m.Name, name) != "exec" {
			continue
		}
		if code, err := strconv.Atoi(strings.TrimSpace(body[at+len(marker):])); err == nil {
			m.ExitCode = &code
		}
	}
}

func toolOf(calls []chat.Call, id string) string {
	for _, call := range calls {
		if call.ID == id {
			return call.Name
		}
	}
	return ""
}
