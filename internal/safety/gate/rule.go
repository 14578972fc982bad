package gate

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/safety/gate/script"
)

// rule is a prefix of a command's words.
type rule []string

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
	if len(r) == 0 {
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
	return strings.Join(words, " ")
}

func (r rule) starts(words []script.Word) bool {
	return len(words) >= len(r) && slices.EqualFunc(r, words[:len(r)], func(want string, w script.Word) bool {
		return !w.Computed && w.Text == want
	})
}

// covers reports whether the rule names c as far as the word at index through.
// It may begin at any wrapper around c, as "sudo apt update" does.
func (r rule) covers(c script.Command, through int) bool {
	return c.Start+len(r) > through && r.starts(c.Words[c.Start:]) || len(r) > through && r.starts(c.Words)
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
	if parsed, err := parseRule(r.String()); err != nil || !parsed.covers(c, through) {
		return nil
	}
	return r
}
