package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"

	"cell/internal/safety/untrusted"
)

var errNoFrontMatter = errors.New("it has no front matter; a skill starts with a block between two --- lines")

// parseSkill reads a skill's source. The path gives it a name, if nothing else does.
func parseSkill(path, source string) (Skill, error) {
	front, body, err := cutFrontMatter(source)
	if err != nil {
		return Skill{}, err
	}
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if strings.EqualFold(stem, "SKILL") || strings.EqualFold(stem, "README") {
		stem = filepath.Base(filepath.Dir(path))
	}
	firstLine, _, _ := strings.Cut(body, "\n")
	return Skill{
		Name:        cmp.Or(oneLine(field(front, "name"), 120), oneLine(stem, 120)),
		Description: cmp.Or(oneLine(field(front, "description"), 1024), oneLine(firstLine, 120)),
		Body:        body,
	}, nil
}

func cutFrontMatter(source string) (front []string, body string, err error) {
	lines := strings.Split(strings.TrimSpace(source), "\n")
	if strings.TrimSpace(lines[0]) != "---" {
		return nil, "", errNoFrontMatter
	}
	for i := 1; i < len(lines); i++ {
		if line := strings.TrimRight(lines[i], " \t"); line == "---" || line == "..." {
			return lines[1:i], strings.TrimSpace(strings.Join(lines[i+1:], "\n")), nil
		}
	}
	return nil, "", errors.New("its front matter has no closing --- line")
}

// field returns the value of a top-level key. Front matter is seldom checked by
// its authors, so each value is parsed alone, and one that is not a YAML scalar,
// such as "Use when: deploying", means what it says.
func field(front []string, key string) string {
	for i, line := range front {
		name, value, ok := strings.Cut(ansi.Strip(line), ":")
		if !ok || !strings.EqualFold(strings.Trim(strings.TrimRight(name, " \t"), `"'`), key) {
			continue
		}
		lines := []string{value}
		for _, next := range front[i+1:] {
			if next != "" && next[0] != ' ' && next[0] != '\t' {
				break
			}
			lines = append(lines, next)
		}
		value = strings.Join(lines, "\n")
		var parsed struct{ Value yaml.Node }
		if yaml.Unmarshal([]byte("value: "+value), &parsed) != nil || parsed.Value.Kind != yaml.ScalarNode {
			return value
		}
		return parsed.Value.Value
	}
	return ""
}

// oneLine makes s a printable line of at most so many characters.
func oneLine(s string, most int) string {
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, untrusted.Line(s)))
}
