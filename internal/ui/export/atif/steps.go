package atif

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"cell/internal/chat"
)

func (t *trajectory) add(s *step) {
	t.Steps = append(t.Steps, s)
	s.ID, t.FinalMetrics.Steps = len(t.Steps), len(t.Steps)
	t.Agent.Model = cmp.Or(t.Agent.Model, s.Model)
}

func (t *trajectory) addMessage(m *chat.Message) {
	if caller := t.caller(m); caller != nil {
		caller.Observation.Results = append(caller.Observation.Results, &result{
			CallID: m.CallID, Content: m.Content,
			Extra: resultExtra{IsError: m.IsError, ExitCode: m.ExitCode, Millis: m.Millis, Attachments: attachments(m)},
		})
		return
	}
	s := &step{
		Time: m.Time, Source: fromSystem, Message: m.Content,
		Extra: stepExtra{Kind: string(m.Kind), Interrupted: m.Partial, Millis: m.Millis, Attachments: attachments(m)},
	}
	switch {
	case m.Kind == chat.KindSummary:
		s.Message, s.Observation.Results = "The context was compacted.", []*result{{Content: m.Content}}
		s.Extra.Context = contextChange{Type: "compaction", Boundary: "replace"}
	case m.Role == chat.Assistant:
		s.setReply(m)
	case m.Typed():
		s.Source = fromUser
	}
	t.add(s)
}

// caller returns the step whose call m answers, or nil. Some servers use the same ids in every reply.
func (t *trajectory) caller(m *chat.Message) *step {
	if m.Role != chat.Tool {
		return nil
	}
	for _, s := range slices.Backward(t.Steps) {
		if slices.ContainsFunc(s.Calls, func(c toolCall) bool { return c.ID == m.CallID }) {
			return s
		}
	}
	return nil
}

func (s *step) setReply(m *chat.Message) {
	s.Source, s.Requests, s.Effort = fromAgent, 1, m.Think
	s.Model = strings.Replace(m.Model, ":", "/", 1) // Harbor writes provider/model
	for _, block := range m.Reasoning {
		s.Reasoning = strings.TrimSpace(s.Reasoning + "\n\n" + block.Text)
	}
	for _, c := range m.Calls {
		s.Calls = append(s.Calls, newCall(c))
	}
	u := m.Usage
	s.Metrics = metrics{
		Prompt: u.Input, Completion: u.Output, Cached: u.Cached, Cost: u.Cost,
		Extra: usageExtra{CacheWrite: u.CacheWrite},
	}
}

// newCall keeps aside arguments that are not the object that ATIF requires. The
// others are decoded, which mends text that a strict reader refuses, such as half a surrogate pair.
func newCall(c chat.Call) toolCall {
	call := toolCall{ID: c.ID, Name: c.Name}
	decoder := json.NewDecoder(strings.NewReader(c.Arguments))
	decoder.UseNumber()
	err := decoder.Decode(&call.Arguments)
	if err != nil || call.Arguments == nil || !json.Valid([]byte(c.Arguments)) {
		call.Arguments, call.Extra.Raw = map[string]any{}, c.Arguments
	}
	return call
}

func attachments(m *chat.Message) (all []attachment) {
	for _, media := range m.Media {
		all = append(all, attachment{Type: media.Type, Name: media.Name})
	}
	return all
}
