package anthropic

import (
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// thinkingLessons is what a server's rejections have taught about asking for thinking.
type thinkingLessons struct {
	learnt    *llm.ThinkingSupport // set once the server has rejected the first choice
	effortCap llm.EffortCap
	alwaysOn  bool // the server has rejected the type that turns thinking off
	// thinkingOffAt identifies, by its last message, a request that must go without
	// thinking: the server refuses thinking when the calls being answered were made
	// without it.
	thinkingOffAt *chat.Message
}

// thinking returns the fields that carry the think level.
func (d *dialect) thinking(req llm.Request) []llm.Field {
	_, isClaude := claudeVersion(d.Model)
	known := isClaude || len(d.Efforts) > 0
	support, off := d.support(), d.offType()
	switch {
	case d.thinkingOffAt == lastOf(req),
		!known && (req.Think == chat.ThinkAuto || req.Think == chat.ThinkOff),
		req.Think == chat.ThinkOff && isClaude && !thinksByDefault(d.Model):
		return nil
	}
	var fields []llm.Field
	budget := min(llm.Budget(req.Think), req.MaxOutput*3/4)
	switch {
	case req.Think == chat.ThinkOff && off != "":
		fields = append(fields, llm.Want("thinking", thinking{Type: off}))
	case support.Adaptive: // unless asked, newer models send no text of their thinking
		fields = append(fields, llm.Want("thinking", thinking{Type: "adaptive", Display: "summarized"}))
	case support.Budget && budget >= 1024:
		fields = append(fields, llm.Want("thinking", thinking{Type: "enabled", Budget: budget}))
	}
	if support.Adaptive && support.Effort {
		fields = append(fields, llm.Want("output_config", map[string]string{"effort": d.effort(req.Think)}))
	}
	return fields
}

func (d *dialect) effort(level chat.Think) string {
	return d.effortCap.Apply([...]string{
		chat.ThinkAuto: llm.UsualEffort(d.Model), chat.ThinkOff: "low",
		chat.ThinkLow: "low", chat.ThinkMed: "medium", chat.ThinkHigh: "high", chat.ThinkMax: "max",
	}[level])
}

// offType is the type that turns the model's thinking off, or "" if it has none.
func (d *dialect) offType() string {
	version, isClaude := claudeVersion(d.Model)
	is := func(family string) bool { return strings.Contains(strings.ToLower(d.Model), family) }
	switch {
	case d.alwaysOn:
		return ""
	case is("sonnet") && version == 55:
		return "between_tools"
	case (is("sonnet") || is("opus")) && version == 50, is("haiku") && version == 55,
		!isClaude && d.Efforts.SwitchesOff(chat.ThinkOff):
		return "disabled"
	}
	return ""
}

func (d *dialect) support() llm.ThinkingSupport {
	if d.learnt != nil {
		return *d.learnt
	}
	if d.Thinking != nil {
		if listed, ok := d.Thinking(); ok {
			return listed
		}
	}
	version, isClaude := claudeVersion(d.Model)
	adaptive := isClaude && (version == 0 || version >= 46)
	return llm.ThinkingSupport{Budget: !adaptive, Adaptive: adaptive, Effort: adaptive}
}

// thinksByDefault reports whether a Claude thinks when a request does not mention it.
func thinksByDefault(model string) bool {
	version, _ := claudeVersion(model)
	return version == 0 || version >= 50
}

// claudeVersion reads the version in a Claude's name as tenths: 46 for 4.6. It is zero
// for a name with none, which is taken for a recent model.
func claudeVersion(model string) (tenths int, isClaude bool) {
	_, name, isClaude := strings.Cut(strings.ToLower(model), "claude")
	name, _, _ = strings.Cut(name, "-v") // Bedrock's revision
	var version [2]int
	for i, digits := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if i == len(version) || len(digits) > 2 { // more digits are a date
			break
		}
		version[i], _ = strconv.Atoi(digits)
	}
	return 10*version[0] + min(version[1], 9), isClaude
}

// adaptThinking learns from a rejection of the think level, and reports whether the
// request would now differ.
func (d *dialect) adaptThinking(req llm.Request, e *llm.Error) bool {
	off := d.offType()
	switch {
	case len(d.thinking(req)) == 0:
	case e.Mentions("expected `thinking`", "must start with a thinking block", "reasoning_content is missing"):
		return llm.Learn(&d.thinkingOffAt, lastOf(req))
	case req.Think == chat.ThinkOff && off != "" && e.Mentions(off):
		return llm.Learn(&d.alwaysOn, true)
	case d.learnt == nil && e.Mentions("thinking") && e.Mentions("not supported", "adaptive"):
		adaptive := !d.support().Adaptive
		d.learnt = &llm.ThinkingSupport{Budget: !adaptive, Adaptive: adaptive, Effort: adaptive}
		return true
	case d.effortCap.Learn(d.effort(req.Think), e):
		return true
	case e.Mentions("effort"):
		d.learnt = new(d.support())
		return llm.Learn(&d.learnt.Effort, false)
	}
	return false
}
