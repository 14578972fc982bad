// Package permit reads permission rules in Claude Code's form, such as
// Bash(git log *), Edit(/docs/**) or mcp__github, and says what they match.
//
// Where cell's tools differ from Claude Code's, a rule errs on the safe side:
// one that allows may match less than it does there, and one that asks or
// denies may match more. A rule that cannot be kept so is an error.
package permit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Kind is the list that a rule is in.
type Kind string

// The kinds.
const (
	Allow Kind = "allow"
	Ask   Kind = "ask"
	Deny  Kind = "deny"
)

// Base is the resolved folders that the paths in rules start from.
type Base struct {
	Project string // of /path
	Dir     string // of ./path and path
	Home    string // of ~/path
}

// activity is a set of the things that calls do.
type activity uint8

const (
	running activity = 1 << iota
	reading
	searching
	editing
	fetching
	calling // an MCP tool
	delegating
)

// activityOf returns what one of Claude Code's tools does, or zero if cell has nothing like it.
func activityOf(tool string) activity {
	switch tool {
	case "Bash", "PowerShell":
		return running
	case "Read":
		return reading
	case "Grep", "Glob":
		return searching
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		return editing
	case "WebFetch":
		return fetching
	case "Agent", "Task":
		return delegating
	}
	return 0
}

// Rule is one rule. The zero value matches nothing.
type Rule struct {
	Text string // as it was written

	kind     Kind
	activity activity
	tool     string
	pattern  string // what is in its brackets; empty where it names all that the tool does
	words    []string
	paths    pathPattern
}

const longestRule = 4096

// Parse reads a rule. Its error says why cell cannot honour it.
func Parse(text string, kind Kind, base Base) (Rule, error) {
	r := Rule{Text: strings.TrimSpace(text), kind: kind}
	if err := r.parse(base); err != nil {
		return Rule{}, fmt.Errorf("%s %.120q: %w", kind, r.Text, err)
	}
	return r, nil
}

func (r *Rule) parse(base Base) error {
	tool, rest, bracketed := strings.Cut(r.Text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r.tool, r.pattern = strings.TrimSpace(tool), strings.TrimSpace(pattern)
	switch {
	case len(r.Text) > longestRule:
		return fmt.Errorf("it is longer than %d bytes", longestRule)
	case r.tool == "" || bracketed && !closed:
		return errors.New("it is not of the form Tool or Tool(pattern)")
	case bracketed && r.pattern == "" && r.kind == Allow:
		return errors.New("its brackets are empty")
	case r.pattern == "*" && (r.kind != Allow || activityOf(r.tool)&(reading|editing) == 0):
		r.pattern = ""
	}
	if strings.HasPrefix(r.tool, mcpPrefix) || strings.Contains(r.tool, "*") {
		return r.parseToolPattern()
	}
	r.activity = activityOf(r.tool)
	switch {
	case r.activity == 0:
		return errors.New("cell has no such tool")
	case r.kind == Allow && (r.tool == "PowerShell" || r.tool == "NotebookEdit"):
		return errors.New("cell has no such tool")
	case r.pattern == "":
		return nil
	case r.activity == running:
		return r.parseCommand(base)
	case r.activity == fetching:
		return r.parseDomain()
	case r.activity == delegating:
		return r.parseAgent()
	case r.kind == Allow && r.tool != "Read" && r.tool != "Edit":
		return errors.New("only Read and Edit rules allow a path")
	}
	return r.parsePath(base)
}

// List is rules of one kind.
type List []Rule

// ParseList reads the rules of one list, and names those that cannot be honoured.
func ParseList(texts []string, kind Kind, base Base) (list List, unhonoured []error) {
	for _, text := range texts {
		r, err := Parse(text, kind, base)
		switch {
		case err != nil:
			unhonoured = append(unhonoured, err)
		case r.paths.negated:
			list.carveOut(r)
		default:
			list = append(list, r)
		}
	}
	return list, unhonoured
}

// Find returns the first rule that matches, or nil.
func (l List) Find(matches func(*Rule) bool) *Rule {
	for i := range l {
		if matches(&l[i]) {
			return &l[i]
		}
	}
	return nil
}

// Rules are the three lists. Deny is tried first, then Ask, then Allow.
type Rules struct{ Allow, Ask, Deny List }

// With returns the rules of both.
func (r Rules) With(more Rules) Rules {
	if len(more.Allow)+len(more.Ask)+len(more.Deny) == 0 {
		return r
	}
	return Rules{slices.Concat(r.Allow, more.Allow), slices.Concat(r.Ask, more.Ask), slices.Concat(r.Deny, more.Deny)}
}

// wildcard matches all of text to a pattern in which * stands for any text.
func wildcard(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	last := len(pieces) - 1
	text, ok := strings.CutPrefix(text, pieces[0])
	if !ok || last == 0 {
		return ok && text == ""
	}
	for _, piece := range pieces[1:last] {
		_, text, ok = strings.Cut(text, piece)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(text, pieces[last])
}
