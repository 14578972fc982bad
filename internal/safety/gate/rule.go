package gate

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/safety/gate/script"
)

// rule is a prefix of a command's words, or with [endMark] after them, all its words.
type rule []string

const endMark = "$"

func (r rule) exact() bool { return len(r) > 0 && r[len(r)-1] == endMark }

// CheckRule says why text cannot be an allow or deny rule, if it cannot.
func CheckRule(text string) error {
	if bare := strings.Trim(strings.TrimSpace(text), `'"`); strings.HasPrefix(bare, hostPrefix) {
		_, err := parseHostRule(bare)
		return err
	}
	_, err := parseRule(text)
	return err
}

func parseRule(text string) (rule, error) {
	r := rule(script.Words(text))
	if len(r) > 1 && r[len(r)-1] == "*" { // as other agents write a prefix
		r = r[:len(r)-1]
	}
	if len(r) == 0 || r[0] == endMark {
		return nil, fmt.Errorf("%q is not a rule: give the first words of one command, such as \"go test\"", text)
	}
	return r, nil
}

// parseRules leaves out what is not a rule. The person was told of it at the start.
func parseRules(texts []string) (rules []rule) {
	for _, text := range texts {
		if r, err := parseRule(text); err == nil {
			rules = append(rules, r)
		}
	}
	return rules
}

func (r rule) String() string {
	words := slices.Clone(r)
	for i, w := range words {
		if quoted, err := syntax.Quote(w, syntax.LangBash); err == nil {
			words[i] = quoted
		}
	}
	if r.exact() {
		words[len(words)-1] = endMark
	}
	return strings.Join(words, " ")
}

func (r rule) starts(words []script.Word) bool {
	if r.exact() {
		r = r[:len(r)-1]
		if len(words) != len(r) {
			return false
		}
	}
	return len(words) >= len(r) && slices.EqualFunc(r, words[:len(r)], func(want string, w script.Word) bool {
		return !w.Computed && w.Text == want
	})
}

// covers reports whether the rule names c as far as the word at index through.
// It may begin at any wrapper around c, as "sudo apt update" does.
func (r rule) covers(c script.Command, through int) bool {
	return r.coversFrom(c.Start, c, through) || r.coversFrom(0, c, through)
}

func (r rule) coversFrom(start int, c script.Command, through int) bool {
	end := start + len(r)
	if end <= through || !r.starts(c.Words[start:]) {
		return false
	}
	if !deletes(c) {
		return true
	}
	// No rule extends a deletion to further paths, be they words or what find puts for "{}".
	named := c.Words[c.Start+1 : max(c.Start+1, min(end, len(c.Words)))]
	if c.Program() == "git" {
		named = named[min(len(named), c.Subcommand()-c.Start):]
	}
	namesPath := slices.ContainsFunc(named, func(w script.Word) bool { return !strings.HasPrefix(w.Text, "-") })
	if through == c.Start && !namesPath {
		return true // as "rm" does, it trusts the program with any deletion that is not high-risk
	}
	isFound := func(w script.Word) bool { return strings.Contains(w.Text, "{}") }
	return end >= len(c.Words) && !slices.ContainsFunc(c.Args(), isFound)
}

// denies is looser than covers: the program's folder and git's own options
// make no difference.
func (r rule) denies(c script.Command) bool {
	name := script.Command{Words: []script.Word{{Text: r[0]}}}
	return name.Program() == c.Program() && !strings.HasPrefix(r[0], "mcp:") &&
		(r[1:].starts(c.Args()) || r[1:].starts(c.Words[min(c.Subcommand(), len(c.Words)):]))
}

// names reports whether the rule names an action such as mcp:server/tool,
// outright or by its server.
func (r rule) names(action string) bool {
	prefix := strings.TrimSuffix(strings.TrimSuffix(r[0], "*"), "/")
	return len(r) == 1 && (action == prefix || strings.HasPrefix(action, prefix+"/"))
}

// suggest returns a rule for c that reaches the word at index through, and is
// no wider than a person would mean: "go test", not "go". It is nil if a word
// that it needs is computed.
func suggest(c script.Command, through int) rule {
	// The words that say what the program is to do.
	wanted := 0
	switch c.Program() {
	case "go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "npx", "pip", "pip3", "uv", "poetry", "make", "just",
		"docker", "podman", "kubectl", "helm", "terraform", "gh", "dotnet", "mvn", "gradle", "gradlew", "bundle", "swift",
		"apt", "apt-get", "brew", "systemctl", "sudo",
		"python", "python3", "node", "ruby", "perl", "php", "java", "sh", "bash", "source", ".":
		wanted = c.Start + 1
		if wanted < len(c.Words) && slices.Contains([]string{"run", "exec", "-m"}, c.Words[wanted].Text) {
			wanted++
		}
	case "git":
		wanted = c.Subcommand()
		if gitChanges(subcommand(c)) {
			return suggestExact(c, through) // "git stash" would waive the question for all its forms
		}
	case "rm", "chmod", "chown":
		wanted = len(c.Words)
	}
	var r rule
	for i := c.Start; i <= max(through, wanted) && i < len(c.Words); i++ {
		if c.Words[i].Computed || strings.Contains(c.Words[i].Text, "\n") {
			break
		}
		r = append(r, c.Words[i].Text)
	}
	if !r.coversOnceSaved(c, through) {
		return nil
	}
	return r
}

// suggestExact returns a rule for c and no other command, or nil if a word of c is computed.
func suggestExact(c script.Command, through int) rule {
	var r rule
	for _, w := range c.Words[c.Start:] {
		r = append(r, w.Text)
	}
	// The rule for a high-risk deletion is exact with no mark.
	if !deletes(c) || through == c.Start || !r.coversOnceSaved(c, through) {
		r = append(r, endMark)
	}
	if !r.coversOnceSaved(c, through) {
		return nil
	}
	return r
}

func (r rule) coversOnceSaved(c script.Command, through int) bool {
	parsed, err := parseRule(r.String())
	return err == nil && parsed.covers(c, through)
}
