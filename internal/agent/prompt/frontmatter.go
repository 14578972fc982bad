package prompt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

var errNoFrontMatter = errors.New("it has no front matter; a skill starts with a block between two --- lines")

// frontMatter is the block between two --- lines that starts a skill, a command,
// an agent or a rule. Its authors seldom check that it is YAML, so each value is
// parsed alone, and one that YAML rejects, such as "Use when: deploying", means
// what it says. Keys are matched without regard to case.
type frontMatter []field

// field is a top-level key, and the source of its value.
type field struct{ key, source string }

// cutFrontMatter parts a text from [readText]. With errNoFrontMatter, all of it is the body.
func cutFrontMatter(source string) (front frontMatter, body string, err error) {
	source = strings.TrimSpace(source)
	lines := strings.Split(source, "\n")
	if strings.TrimSpace(lines[0]) != "---" {
		return nil, source, errNoFrontMatter
	}
	for i := 1; i < len(lines); i++ {
		line := strings.TrimRight(lines[i], " \t")
		if line == "---" || line == "..." {
			return fields(lines[1:i]), strings.TrimSpace(strings.Join(lines[i+1:], "\n")), nil
		}
	}
	return nil, "", errors.New("its front matter has no closing --- line")
}

func fields(lines []string) (front frontMatter) {
	for i, line := range lines {
		key, value, found := strings.Cut(ansi.Strip(line), ":")
		if !found || !startsField(line) {
			continue
		}
		source := []string{value}
		for _, next := range lines[i+1:] {
			if startsField(next) {
				break
			}
			if !strings.HasPrefix(next, "#") {
				source = append(source, next)
			}
		}
		key = strings.ToLower(strings.Trim(strings.TrimSpace(key), `"'`))
		front = append(front, field{key, strings.Join(source, "\n")})
	}
	return front
}

func startsField(line string) bool {
	return line != "" && !strings.ContainsRune(" \t#-]}", rune(line[0]))
}

// value returns a key's source, and its node, which is of no kind if the source is not YAML.
func (f frontMatter) value(key string) (source string, node yaml.Node) {
	at := slices.IndexFunc(f, func(had field) bool { return strings.EqualFold(had.key, key) })
	if at < 0 {
		return "", yaml.Node{}
	}
	var parsed struct{ Value yaml.Node }
	if err := yaml.Unmarshal([]byte("value: "+f[at].source), &parsed); err != nil {
		return f[at].source, yaml.Node{}
	}
	return f[at].source, parsed.Value
}

// text returns a key's value, or "".
func (f frontMatter) text(key string) string {
	source, node := f.value(key)
	if node.Kind == yaml.ScalarNode {
		source = node.Value
	}
	return strings.TrimSpace(source)
}

// flag returns a key's value as true or false, or fallback if it is neither.
func (f frontMatter) flag(key string, fallback bool) bool {
	switch strings.ToLower(f.text(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return fallback
}

// list returns the items of a YAML list, or of a text with commas between them.
// A comma in brackets, as in *.{ts,tsx}, parts nothing.
func (f frontMatter) list(key string) []string { return f.items(key, ",\n") }

// words is like list, but spaces part items too, as in "Read Bash(git add *)".
func (f frontMatter) words(key string) []string { return f.items(key, ",\n \t") }

func (f frontMatter) items(key, separators string) (items []string) {
	source, node := f.value(key)
	switch {
	case node.Kind == yaml.ScalarNode:
		return splitItems(node.Value, separators)
	case node.Kind == yaml.SequenceNode && node.Style != yaml.FlowStyle && allScalars(node.Content):
		for _, item := range node.Content {
			items = append(items, splitItems(item.Value, separators)...)
		}
		return items
	}
	// In [a, b], YAML would also cut at the comma of Bash(a, b). It rejects an unquoted **/*.go.
	var lines []string
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(" "+line, " #")
		lines = append(lines, strings.TrimPrefix(strings.TrimSpace(line), "- "))
	}
	source = strings.TrimSpace(strings.Join(lines, "\n"))
	if strings.HasPrefix(source, "[") && strings.HasSuffix(source, "]") {
		source = source[1 : len(source)-1]
	}
	return splitItems(source, separators)
}

func allScalars(nodes []*yaml.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode })
}

// splitItems cuts at the separators that are outside brackets, and removes the quotes around each item.
func splitItems(s, separators string) (items []string) {
	depth, start := 0, 0
	add := func(end int) {
		item := strings.Trim(strings.TrimSpace(s[start:end]), `"'`)
		if item != "" {
			items = append(items, item)
		}
		start = end + 1
	}
	for i, r := range s {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth = max(depth-1, 0)
		case depth == 0 && strings.ContainsRune(separators, r):
			add(i)
		}
	}
	add(len(s))
	return items
}

// others returns the keys that are not among those known, in lower case and fit to print.
func (f frontMatter) others(known ...string) (keys []string) {
	for _, had := range f {
		if !slices.ContainsFunc(known, func(key string) bool { return strings.EqualFold(had.key, key) }) {
			keys = append(keys, oneLine(had.key, 40))
		}
	}
	return keys
}

// oneLine makes s a printable line of at most so many characters.
func oneLine(s string, most int) string {
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, untrusted.Line(s)))
}

// model returns the model that the file asks for, or "" for the session's.
func (f frontMatter) model() string {
	model := oneLine(f.text("model"), 200)
	if strings.EqualFold(model, "inherit") {
		return ""
	}
	return model
}

// parseEffort returns the think level that an effort stands for, or nil.
func parseEffort(effort string) *chat.Think {
	level, err := chat.ParseThink(strings.Replace(strings.ToLower(effort), "xhigh", "max", 1))
	if err != nil {
		return nil
	}
	return &level
}
