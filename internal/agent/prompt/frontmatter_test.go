package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDescriptions(t *testing.T) {
	t.Parallel()
	for front, want := range map[string]string{
		"description: Ship it":                         "Ship it",
		"description: Use when: deploying":             "Use when: deploying",
		"description: Use when: deploying\n  or later": "Use when: deploying or later",
		"description:\n  Use when: deploying":          "Use when: deploying",
		"description: >-\n  Ship\n\n  it\nother: x":    "Ship it",
		"description: |\n  Ship: it\n  now":            "Ship: it now",
		`description: "Say \"go\"" # why`:              `Say "go"`,
		"'description' : 'It''s here'":                 "It's here",
		`description: "Go" means ship`:                 `"Go" means ship`,
		"description: [draft]":                         "[draft]",
		"description: *Always* ship":                   "*Always* ship",
		"Description:Ship":                             "Ship",
		"\x1b[1mdescription: Ship\x1b[0m":              "Ship",
		"description: 1.10":                            "1.10",
		"hint: [a] [b]\ndescription: Ship":             "Ship",
		`description: "a\u0007b\nc"`:                   "ab c",
		"description:":                                 strings.Repeat("字", 120),
		"meta:\n  description: nested":                 strings.Repeat("字", 120),
	} {
		got, err := parseSkill("a.md", "---\n"+front+"\n---\n\n"+strings.Repeat("字", 200)+"\nmore")
		if err != nil || got.Description != want {
			t.Errorf("%q: got %q, %v; want %q", front, got.Description, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, front, want string }{
		{"x/a.md", "name: b\n", "b"},
		{"x/a.b.md", "", "a.b"},
		{"x/SKILL.md", "name:\n", "x"},
		{"x/readme.MD", "", "x"},
	} {
		got, err := parseSkill(c.path, "---\n"+c.front+"---\none\n---\ntwo\n")
		if err != nil || got.Name != c.want || got.Body != "one\n---\ntwo" {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestLists(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"k: a, b":                                "a|b",
		"k: [a, 'b c',] # why":                   "a|b c",
		"k: [\n  \"a\", # first\n  \"b\",\n]":    "a|b",
		"k:\n- a\n# why\n- b\nother: c":          "a|b",
		"k:\n  - \"*.{ts,tsx}\"\n  - x # why":    "*.{ts,tsx}|x",
		"k:\n  - **/*.go\n  - src/**":            "**/*.go|src/**",
		"k: **/*.{c,h}, app/[id]/*":              "**/*.{c,h}|app/[id]/*",
		"k: [Bash(a, b), Read]":                  "Bash(a, b)|Read",
		"k:\n  - Bash(git commit: *)\n  - Read":  "Bash(git commit: *)|Read",
		"k: Bash(git add:*), Bash(echo 'a') # x": "Bash(git add:*)|Bash(echo 'a')",
		"k: []":                                  "",
		"k:":                                     "",
	} {
		front, _, err := cutFrontMatter("---\n" + source + "\n---")
		got := strings.Join(front.list("K"), "|")
		if err != nil || got != want || !slices.Contains(front.others(), "k") {
			t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestWordsFlagsAndOtherKeys(t *testing.T) {
	t.Parallel()
	front, _, _ := cutFrontMatter("---\ntools: Read Bash(git add *), Grep\n# note: x\nOn: \"True\"\nhooks:\n  a: b\n---")
	got := fmt.Sprint(strings.Join(front.words("tools"), "|"), front.others("tools", "on"),
		front.flag("on", false), front.flag("absent", true))
	if got != "Read|Bash(git add *)|Grep[hooks] true true" {
		t.Errorf("got %s", got)
	}
}
