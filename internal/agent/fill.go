package agent

import "cell/internal/chat"

// Fill is how many tokens each part of a request takes.
type Fill struct{ System, Tools, User, Assistant, Results, Total int }

// Measure shares out the estimate that compaction goes by, according to size.
func Measure(history []*chat.Message, specs []chat.ToolSpec) Fill {
	m := newMeter(specs)
	total, bytes := m.tokens(history), m.toolBytes
	byRole := map[chat.Role]int{}
	for _, message := range history {
		byRole[message.Role] += weight(message)
		bytes += weight(message)
	}
	share := func(part int) int { return total * part / max(bytes, 1) }
	return Fill{
		System: share(byRole[chat.System]), Tools: share(m.toolBytes), User: share(byRole[chat.User]),
		Assistant: share(byRole[chat.Assistant]), Results: share(byRole[chat.Tool]), Total: total,
	}
}
