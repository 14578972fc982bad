package openaichat

import (
	"strings"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// thinkingSwitch is how DeepSeek, Kimi and Z.AI turn reasoning on and off.
type thinkingSwitch struct {
	Type  string `json:"type"`
	Clear *bool  `json:"clear_thinking,omitempty"`
}

// effort is the think level by name, or "" if none is to be sent.
func (d *dialect) effort(level chat.Think) string {
	highest := "high"
	switch {
	case d.On("deepseek.com"), d.On("openrouter.ai") && strings.Contains(d.Model, "claude"):
		highest = "max"
	case d.On("openai.com", "azure.com", "openrouter.ai", "x.ai"):
		highest = "xhigh"
	}
	return d.effortCap.Apply(d.Effort(level, highest))
}

// thinking returns the fields that carry the think level to this host.
func (d *dialect) thinking(level chat.Think) []llm.Field {
	effort := d.effort(level)
	switch {
	case effort == "" && len(d.Efforts) == 0:
		return nil
	case d.On("deepseek.com", "z.ai", "bigmodel.cn", "moonshot.ai", "moonshot.cn", "kimi.com"):
		return d.switchedThinking(level, effort)
	case d.On("aliyuncs.com"):
		return d.dashScopeThinking(level, effort)
	case effort == "":
		return nil
	case d.On("openrouter.ai"):
		return []llm.Field{llm.Want("reasoning", map[string]string{"effort": effort})}
	}
	fields := []llm.Field{llm.Want("reasoning_effort", effort)}
	if strings.Contains(strings.ToLower(d.Model), "qwen") && !d.On("groq.com") { // for a server with Qwen's template
		on := effort != llm.EffortNone
		fields = append(fields, llm.May("chat_template_kwargs", map[string]bool{"enable_thinking": on}))
	}
	return fields
}

func (d *dialect) switchedThinking(level chat.Think, effort string) []llm.Field {
	if d.Efforts.SwitchesOff(level) {
		return []llm.Field{llm.Want("thinking", thinkingSwitch{Type: "disabled"})}
	}
	on := thinkingSwitch{Type: "enabled"}
	if d.On("z.ai", "bigmodel.cn") {
		on.Clear = new(false)
	}
	enable, depth := llm.Want("thinking", on), llm.Want("reasoning_effort", effort)
	switch {
	case d.Efforts.Graded() && d.On("moonshot.ai", "moonshot.cn", "kimi.com"): // Kimi rejects the two together
		return []llm.Field{depth}
	case d.Efforts.Graded(), effort != "" && d.On("deepseek.com"):
		return []llm.Field{enable, depth}
	}
	return []llm.Field{enable}
}

func (d *dialect) dashScopeThinking(level chat.Think, effort string) []llm.Field {
	if d.Efforts.SwitchesOff(level) {
		return []llm.Field{llm.Want("enable_thinking", false)}
	}
	fields := []llm.Field{llm.Want("enable_thinking", true), llm.May("preserve_thinking", true)}
	switch {
	case d.Efforts.Graded():
		return append(fields, llm.Want("reasoning_effort", effort))
	case level == chat.ThinkAuto:
		return fields
	}
	return append(fields, llm.Want("thinking_budget", llm.Budget(level)))
}
