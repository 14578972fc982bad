package llm

import (
	"slices"
	"strings"

	"cell/internal/chat"
)

// Efforts are the reasoning efforts that a model takes, lowest first. They are empty for
// a model that is not known to reason.
type Efforts []string

// Two of the efforts are not depths.
const (
	EffortNone = "none" // reasoning can be switched off
	EffortOn   = "on"   // the model reasons, but takes no depth by name
)

// depths are the other efforts that services have, lowest first.
func depths() []string { return []string{"minimal", "low", "medium", "high", "xhigh", "max"} }

// Graded reports whether the model takes a depth by name.
func (e Efforts) Graded() bool { return len(e) > 0 && !slices.Contains(e, EffortOn) }

// SwitchesOff reports whether the level asks for no reasoning, and the model can do without.
func (e Efforts) SwitchesOff(level chat.Think) bool {
	return level == chat.ThinkOff && slices.Contains(e, EffortNone)
}

// Effort names a think level for the endpoint's model, or is "" if none is to be sent.
// A level that the model lacks becomes the next one above it. highest stands for max
// on a model whose efforts are not known.
func (e Endpoint) Effort(level chat.Think, highest string) string {
	name := [...]string{
		chat.ThinkLow: "low", chat.ThinkMed: "medium", chat.ThinkHigh: "high", chat.ThinkMax: highest,
	}[level]
	switch {
	case !e.Efforts.Graded():
		return name
	case level == chat.ThinkAuto:
		return e.workingEffort()
	case level == chat.ThinkOff:
		return e.Efforts[0]
	case level != chat.ThinkMax:
		for _, effort := range e.Efforts {
			if depth(effort) >= depth(name) {
				return effort
			}
		}
	}
	return e.Efforts[len(e.Efforts)-1]
}

// workingEffort is the effort for auto: the usual one for the model, or else the next
// below it, since the efforts above high cost much more.
func (e Endpoint) workingEffort() string {
	usual := UsualEffort(e.Model)
	var chosen string
	for _, effort := range e.Efforts {
		if effort != EffortNone && (chosen == "" || depth(effort) <= depth(usual)) {
			chosen = effort
		}
	}
	return chosen
}

// UsualEffort is the effort for everyday work on a model: medium where that is its
// maker's default, and otherwise high.
func UsualEffort(model string) string {
	name := strings.ReplaceAll(strings.ToLower(model), ".", "-")
	if strings.Contains(name, "gpt-") || strings.Contains(name, "opus-5-5") {
		return "medium"
	}
	return "high"
}

func depth(effort string) int { return slices.Index(depths(), effort) }

// Budget is a think level in tokens, for a model that takes no depth by name.
func Budget(level chat.Think) int {
	return [...]int{
		chat.ThinkAuto: 8192, chat.ThinkOff: 1024,
		chat.ThinkLow: 2048, chat.ThinkMed: 8192, chat.ThinkHigh: 16384, chat.ThinkMax: 32768,
	}[level]
}

// EffortCap holds a client's effort at high, once its server has rejected a higher one.
type EffortCap struct{ capped bool }

// Apply returns the effort to send.
func (c *EffortCap) Apply(effort string) string {
	if c.capped && depth(effort) > depth("high") {
		return "high"
	}
	return effort
}

// Learn reports whether e rejects the effort for being too high, so that a lower one
// is now sent.
func (c *EffortCap) Learn(effort string, e *Error) bool {
	return depth(effort) > depth("high") && e.names(effort) && Learn(&c.capped, true)
}

// refusesThinking reports whether the server rejects the think level without naming
// the field that carried it.
func (e *Error) refusesThinking() bool {
	return e.Mentions("not support thinking", "not support reasoning", "thinking is not supported",
		"reasoning is not supported", "reasoningeffort", "reasoning effort", "think value", "reasoning value",
		"thinking level", "thinking budget", "must start with a thinking block")
}

// dropRejected leaves out, from now on, the optional field that e names. If e refuses
// the think level in other words, it leaves out all the fields that carry the level.
func (c *client) dropRejected(req Request, e *Error, emit func(chat.Happening)) bool {
	fields := slices.DeleteFunc(c.dialect.Fields(req), func(f Field) bool {
		return f.Need == Required || slices.Contains(c.rejected, f.Name)
	})
	named := slices.IndexFunc(fields, func(f Field) bool { return e.names(f.Name) })
	if named >= 0 {
		fields = fields[named : named+1]
	} else {
		fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Need != Wanted || !e.refusesThinking() })
	}
	for _, f := range fields {
		c.rejected = append(c.rejected, f.Name)
		if f.Need == Wanted && req.Think != chat.ThinkAuto { // auto is not a wish of the user's
			emit(chat.Info{
				Warning: true,
				Text:    c.Name() + " does not take " + f.Name + ", so the think level is left to the model",
			})
		}
	}
	return len(fields) > 0
}
