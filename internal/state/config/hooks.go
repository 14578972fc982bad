package config

import (
	"slices"
	"strings"
)

// HookEvent is a moment at which hooks run.
type HookEvent string

// The events, under Claude Code's names.
const (
	PreToolUse       HookEvent = "PreToolUse"
	PostToolUse      HookEvent = "PostToolUse"
	UserPromptSubmit HookEvent = "UserPromptSubmit"
	Stop             HookEvent = "Stop"
	SubagentStop     HookEvent = "SubagentStop"
	SessionStart     HookEvent = "SessionStart"
	SessionEnd       HookEvent = "SessionEnd"
	PreCompact       HookEvent = "PreCompact"
	Notification     HookEvent = "Notification"
)

func (e HookEvent) known() bool {
	return slices.Contains([]HookEvent{
		PreToolUse, PostToolUse, UserPromptSubmit, Stop, SubagentStop,
		SessionStart, SessionEnd, PreCompact, Notification,
	}, e)
}

// Hook is one command handler, with the event and the matcher that it stood under.
// Its JSON holds all of its meaning, and is not the shape of the file.
type Hook struct {
	Event   HookEvent `json:"event"`
	Matcher string    `json:"matcher,omitempty"`
	// If is a permission rule, such as Bash(git *), that narrows a tool event.
	If string `json:"if,omitempty"`
	// Command is a shell line, or a program if Args is not nil.
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	Timeout float64  `json:"timeout,omitempty"` // seconds; zero for the event's default
	Jail    bool     `json:"jail,omitempty"`    // it runs where the agent's commands do
}

// Line is the command with its arguments, for a person to read.
func (h Hook) Line() string { return strings.Join(append([]string{h.Command}, h.Args...), " ") }

// Hooks are the hooks of one file, in its order. They are never changed once read.
type Hooks []Hook

func decodeHooks(top field) (hooks Hooks) {
	for name, groups := range top.get("hooks").members() {
		event := HookEvent(name)
		if !event.known() {
			groups.warn("ignored, as cell has no such event")
			continue
		}
		for _, group := range groups.elements() {
			hooks = append(hooks, decodeHookGroup(event, group)...)
		}
	}
	return hooks
}

func decodeHookGroup(event HookEvent, group field) (hooks Hooks) {
	if !group.isObject() {
		return nil
	}
	if group.get("hooks").absent() {
		group.warn(`ignored, as it has no list of "hooks"`)
		return nil
	}
	group.warnOfOthers("matcher", "hooks", "description")
	matcher := group.get("matcher")
	if !matcher.absent() && matcher.v.Value.Kind() != '"' {
		matcher.warn("its hooks are ignored, as it is not a string")
		return nil
	}
	for _, handler := range group.get("hooks").elements() {
		h := Hook{Event: event, Matcher: matcher.word()}
		if handler.isObject() && h.decode(handler) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// decode reads a handler, and reports whether cell can run it.
func (h *Hook) decode(f field) bool {
	kind := f.get("type").word()
	if kind != "" && kind != "command" {
		f.warn("ignored, as cell runs only handlers of type \"command\", and not %.20q", kind)
		return false
	}
	f.get("command").text(&h.Command)
	if strings.TrimSpace(h.Command) == "" {
		f.warn(`ignored, as it has no "command"`)
		return false
	}
	args := f.get("args")
	if !args.absent() {
		h.Args = append([]string{}, args.list()...)
	}
	f.get("if").name(&h.If)
	f.get("timeout").amount(&h.Timeout)
	f.get("jail").flag(&h.Jail)
	for _, key := range []string{"async", "asyncRewake"} {
		var on bool
		f.get(key).flag(&on)
		if on {
			f.get(key).warn("ignored: cell waits for every hook")
		}
	}
	f.warnOfOthers("type", "command", "args", "if", "timeout", "jail", "async", "asyncRewake", "description")
	return true
}

// warnOfOthers warns of each key of an object that is not among the known ones.
func (f field) warnOfOthers(known ...string) {
	for key, value := range f.members() {
		if !slices.Contains(known, key) {
			value.warn("ignored, as cell has no such field")
		}
	}
}
