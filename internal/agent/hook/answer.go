package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/tool/alias"
	"cell/internal/tool/shell"
)

// answer is what one run of a hook came to.
type answer struct {
	Continue      json.RawMessage `json:"continue"`
	StopReason    string          `json:"stopReason"`
	SystemMessage string          `json:"systemMessage"`
	Decision      string          `json:"decision"`
	Reason        string          `json:"reason"`
	Specific      specific        `json:"hookSpecificOutput"`

	hook trust.Hook
	view alias.View // that it was shown
	// distrusted says that it was not run, as it has changed since it was trusted.
	distrusted bool
}

type specific struct {
	Context          string          `json:"additionalContext"`
	Permission       string          `json:"permissionDecision"`
	PermissionReason string          `json:"permissionDecisionReason"`
	Input            json.RawMessage `json:"updatedInput"`
	Output           json.RawMessage `json:"updatedToolOutput"`
	MCPOutput        json.RawMessage `json:"updatedMCPToolOutput"`
}

// The decisions.
const (
	block = "block"
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

// objection is the exit code by which a hook objects.
const objection = 2

// read makes sense of how a hook ended, and names the fields that have no effect. Even with
// an error, the answer holds what was understood.
func read(event config.HookEvent, ran shell.Ran) (a answer, ignored []string, err error) {
	stdout, stderr := strings.TrimSpace(ran.Stdout), strings.TrimSpace(ran.Stderr)
	isJSON := strings.HasPrefix(stdout, "{")
	switch {
	case isJSON:
		// A value of the wrong type leaves the other fields read, so that a refusal still stands.
		err = json.Unmarshal([]byte(stdout), &a)
		if err == nil && given(a.Continue) {
			err = json.Unmarshal(a.Continue, new(bool))
		}
		if err != nil {
			err = fmt.Errorf("its output is not the JSON of a hook: %w", err)
		}
		ignored = append(unhonoured(event, stdout), a.normalise(event)...)
	case ran.Code == 0 && (event == config.SessionStart || event == config.UserPromptSubmit):
		a.Specific.Context = stdout
	case ran.Code == 0 && endsInAnswer(stdout):
		err = errors.New("it printed other text before its JSON, which is therefore not read; send that text to stderr")
	}
	switch {
	case ran.Code == objection:
		a.Decision, a.Reason = block, cmp.Or(a.Reason, stderr)
		if !isJSON { // such as a linter's findings
			a.Reason = cmp.Or(a.Reason, stdout)
		}
		return a, ignored, nil
	case ran.Code != 0 && (!isJSON || err != nil):
		err = fmt.Errorf("exit code %d%s", ran.Code, strings.TrimSuffix(": "+stderr, ": "))
	}
	return a, ignored, err
}

// endsInAnswer reports whether plain text is followed by a decision, from the start of a line.
func endsInAnswer(stdout string) bool {
	start := strings.LastIndex(stdout, "\n{")
	var a answer
	return start >= 0 && json.Unmarshal([]byte(stdout[start:]), &a) == nil &&
		(a.Decision != "" || a.Specific.Permission != "" || given(a.Specific.Input) || given(a.Continue))
}

// normalise gives each decision one spelling, and names those that cell does not know.
func (a *answer) normalise(event config.HookEvent) (unknown []string) {
	s := &a.Specific
	a.Decision, s.Permission = strings.ToLower(a.Decision), strings.ToLower(s.Permission)
	switch a.Decision {
	case "", block:
	case deny:
		a.Decision = block
	case "approve", allow:
		s.Permission = cmp.Or(s.Permission, allow)
	default:
		unknown = append(unknown, "the decision "+a.Decision)
	}
	if event != config.PreToolUse {
		s.Permission = ""
	}
	switch s.Permission {
	case "", allow, ask:
	case deny:
		a.Decision, a.Reason = block, cmp.Or(s.PermissionReason, a.Reason)
	default: // such as "defer". Whatever it means, it is not a yes
		unknown = append(unknown, "the permissionDecision "+s.Permission+" (taken as ask)")
		s.Permission = ask
	}
	return unknown
}

// unhonoured returns the fields of a hook's output that mean nothing for its event.
func unhonoured(event config.HookEvent, output string) (ignored []string) {
	// suppressOutput asks for what cell does anyway.
	general := []string{"continue", "stopReason", "systemMessage", "suppressOutput", "hookSpecificOutput"}
	inner := []string{"hookEventName"}
	switch event {
	case config.PreToolUse:
		inner = append(inner, "additionalContext", "permissionDecision", "permissionDecisionReason", "updatedInput")
	case config.PostToolUse:
		inner = append(inner, "additionalContext", "updatedToolOutput", "updatedMCPToolOutput")
	case config.UserPromptSubmit, config.SessionStart:
		inner = append(inner, "additionalContext")
	default:
	}
	if event != config.SessionStart && event != config.SessionEnd && event != config.Notification {
		general = append(general, "decision", "reason")
	}
	check := func(object []byte, known []string) map[string]json.RawMessage {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(object, &fields) // read reports what is not an object
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains(known, name) && given(fields[name]) {
				ignored = append(ignored, name)
			}
		}
		return fields
	}
	check(check([]byte(output), general)["hookSpecificOutput"], inner)
	const mostNamed = 5
	return ignored[:min(len(ignored), mostNamed)]
}

func given(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// answers are those of all the hooks of one event.
type answers []answer

// objections returns the reasons of the hooks that block.
func (all answers) objections() (reasons []string) {
	for _, a := range all {
		if a.Decision == block {
			reasons = append(reasons, cmp.Or(a.Reason, name(a.hook)+" gave no reason"))
		}
	}
	return reasons
}

// contexts returns what hooks want the model to know.
func (all answers) contexts() (said []string) {
	for _, a := range all {
		if strings.TrimSpace(a.Specific.Context) != "" {
			said = append(said, a.Specific.Context)
		}
	}
	return said
}

// halt returns the reason of a hook that answered "continue": false, and whether one did.
func (all answers) halt() (reason string, halted bool) {
	for _, a := range all {
		if strings.Trim(string(a.Continue), `"`) == "false" {
			return a.StopReason, true
		}
	}
	return "", false
}
