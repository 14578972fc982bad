package llm

import "encoding/json"

// CacheMarks is how a request asks for Anthropic's prompt cache, or one modelled on it.
type CacheMarks struct {
	On   bool
	Hour bool // keep entries for an hour, not five minutes
}

// Mark is the cache_control of a breakpoint, or nil if the server takes none.
func (c CacheMarks) Mark() json.RawMessage {
	switch {
	case !c.On:
		return nil
	case c.Hour:
		return json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	}
	return json.RawMessage(`{"type":"ephemeral"}`)
}

// Lessen answers a rejection of the marks: it gives up the hour first, and then the
// marks. It reports whether there was anything to give up.
func (c *CacheMarks) Lessen() bool { return Learn(&c.Hour, false) || Learn(&c.On, false) }
