package permit

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/safety/gate/script"
	"cell/internal/sys/text"
)

// These stand between the words of a command, and for a word that is computed.
// Neither can be in a rule's words, so only a wildcard matches a computed word.
const (
	between  = "\x00"
	computed = "\x01"
)

func (r *Rule) parseCommand(base Base) error {
	parameter, _, _ := strings.Cut(r.pattern, ":")
	parameters := []string{"command", "run_in_background", "dangerouslyDisableSandbox", "description"}
	prefix, isPrefix := strings.CutSuffix(r.pattern, ":*")
	if slices.Contains(parameters, parameter) && r.pattern != parameter && r.pattern != "command:*" {
		return errParameter
	}
	if isPrefix && prefix == "" && r.kind == Allow {
		return errors.New("it has no command before its :*")
	}
	if isPrefix {
		r.pattern = prefix + " *"
	}
	r.pattern = strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(r.pattern)
	first, _, _ := strings.Cut(r.pattern, " ")
	unclear := strings.Contains(first, "=") || strings.Contains(r.pattern, `\*`) ||
		strings.ContainsAny(r.pattern, between+computed)
	if !unclear {
		home := " " + text.ShellQuote(base.Home)
		line := strings.NewReplacer(" ~/", home+"/", " ~ ", home+" ").Replace(" " + r.pattern + " ")
		r.words = script.Words(line)
		if len(r.words) == 0 && isPrefix && r.kind == Allow { // Claude Code saves rules such as git commit -m ':*
			r.words = script.Words(strings.TrimSpace(line) + "'")
		}
	}
	if len(r.words) == 0 && r.kind == Allow {
		return errors.New("cell allows only single commands of literal words, with no variable or redirection")
	}
	return nil
}

// matchesText is [wildcard], where a lone * as the last word also matches no word at all.
func matchesText(pattern, text, space string) bool {
	bare, open := strings.CutSuffix(pattern, space+"*")
	return wildcard(pattern, text) || open && !strings.Contains(bare, "*") && text == bare
}

// Texts returns a command line and each command in it, as they are written.
func Texts(line string) []string {
	texts := []string{line}
	file, err := script.Tree(line)
	if err != nil {
		return texts
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			texts = append(texts, line[call.Args[0].Pos().Offset():min(call.End().Offset(), uint(len(line)))])
		}
	}
	return texts
}

// Restricts reports whether a rule that asks or denies names any part of a command line, whose
// [Texts] are given. The program's folder, quotes, wrappers and git's own options make no difference.
func (r *Rule) Restricts(texts []string, s script.Script) bool {
	if r.activity&running == 0 {
		return false
	}
	fold := func(text string) string { return text }
	if r.tool == "PowerShell" {
		fold = strings.ToLower
	}
	squeeze := func(text string) string { return fold(strings.Join(strings.Fields(text), " ")) }
	if len(r.words) == 0 { // the whole tool, or a pattern such as "curl * | sh"
		return wildcard("*"+squeeze(strings.TrimSuffix(r.pattern, " *"))+"*", squeeze(texts[0]))
	}
	pattern := fold(strings.Join(r.words, " "))
	matches := func(name string, args []script.Word) bool {
		words := []string{name}
		for _, w := range args {
			if w.Text != "" {
				words = append(words, w.Text)
			}
		}
		return matchesText(pattern, fold(strings.Join(words, " ")), " ")
	}
	asWritten := func(text string) bool { return matchesText(squeeze(r.pattern), squeeze(text), " ") }
	return slices.ContainsFunc(texts, asWritten) ||
		slices.ContainsFunc(s.Commands, func(c script.Command) bool {
			return matches(c.Words[c.Start].Text, c.Args()) || matches(c.Program(), c.Args()) ||
				matches(c.Program(), c.Words[min(c.Subcommand(), len(c.Words)):])
		})
}

// Allows reports whether a rule that allows names one command of a line.
func (r *Rule) Allows(c script.Command) bool {
	if r.activity&running == 0 {
		return false
	}
	// What sudo or env runs is named by a rule for the whole.
	whole := script.Command{Words: c.Words}
	return r.pattern == "" || r.allowsAsWritten(c) || c.Start > 0 && !SeesThrough(whole) && r.allowsAsWritten(whole)
}

func (r *Rule) allowsAsWritten(c script.Command) bool {
	var texts []string
	for _, w := range c.Words[c.Start:] {
		if w.Computed {
			w.Text = computed
		}
		texts = append(texts, w.Text)
	}
	pattern := strings.Join(r.words, between)
	if strings.Contains(pattern, "*") && needsExactRule(c) {
		return false
	}
	return matchesText(pattern, strings.Join(texts, between), between)
}

// needsExactRule reports a command that runs others or writes files, though its name does not say so.
func needsExactRule(c script.Command) bool {
	switch c.Program() {
	case "watch", "setsid", "ionice", "flock":
		return true
	case "find":
		actions := []string{"-exec", "-ok", "-delete", "-rm", "-fprint", "-fls", "-files0-from"}
		return slices.ContainsFunc(c.Args(), func(w script.Word) bool {
			return w.Computed || slices.ContainsFunc(actions, func(a string) bool { return strings.HasPrefix(w.Text, a) })
		})
	}
	return false
}

// SeesThrough reports a wrapper that needs no rule of its own, if what it runs has one.
func SeesThrough(c script.Command) bool {
	switch c.Words[c.Start].Text {
	case "timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin":
		return true
	case "xargs":
		return len(c.Args()) > 0 && !strings.HasPrefix(c.Args()[0].Text, "-")
	}
	return false
}

// Spelled returns the words of a rule for commands up to its first wildcard.
func (r *Rule) Spelled() []string {
	at := slices.IndexFunc(r.words, func(word string) bool { return strings.Contains(word, "*") })
	if at < 0 {
		return r.words
	}
	return r.words[:at]
}
