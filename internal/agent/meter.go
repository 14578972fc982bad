package agent

import (
	"cell/internal/chat"
)

// Without a tokenizer, sizes are bytes times a rate, which the server's own
// counts correct.
const (
	usualTokensPerByte = 0.3
	mediaBytes         = 5000 // what an attachment weighs: about 1,500 tokens
	framingBytes       = 16   // around each message and call
)

// meter estimates how many tokens a request takes.
type meter struct {
	toolBytes     int
	tokensPerByte float64
}

func newMeter(specs []chat.ToolSpec) meter {
	m := meter{tokensPerByte: usualTokensPerByte}
	for _, s := range specs {
		m.toolBytes += len(s.Name) + len(s.Description) + len(s.Schema) + 4*framingBytes
	}
	return m
}

// size is the bytes of a message's text.
func size(m *chat.Message) int {
	n := len(m.Content)
	for _, c := range m.Calls {
		n += len(c.Name) + len(c.Arguments)
	}
	for _, r := range m.Reasoning {
		n += len(r.Text)
	}
	return n
}

func weight(m *chat.Message) int {
	return size(m) + (1+len(m.Calls))*framingBytes + len(m.Media)*mediaBytes
}

// tokens is the server's last count, and an estimate for what has come since.
func (m *meter) tokens(history []*chat.Message) int {
	bytes, counted, countedBytes := m.toolBytes, 0, 0
	for _, msg := range history {
		if msg.Usage.Input > 0 {
			counted, countedBytes = msg.Usage.Input, bytes
		}
		bytes += weight(msg)
	}
	if countedBytes > 0 {
		m.tokensPerByte = min(max(float64(counted)/float64(countedBytes), usualTokensPerByte), 1)
	}
	return counted + m.estimate(bytes-countedBytes)
}

func (m *meter) estimate(bytes int) int { return int(float64(bytes) * m.tokensPerByte) }

func (m *meter) bytes(tokens int) int { return int(float64(tokens) / m.tokensPerByte) }
