package permit

import (
	"strings"
	"testing"
)

func TestRulesThatCannotBeHonoured(t *testing.T) {
	t.Parallel()
	for text, why := range map[string]string{
		"deny WebSearch":                    "no such tool",
		"deny Bash(ls":                      "not of the form",
		"deny ":                             "not of the form",
		"deny Agent(model:opus)":            "parameters",
		"deny Bash(run_in_background:true)": "parameters",
		"ask Read(file_path:a)":             "parameters",
		"deny mcp__a__b(x:1)":               "parameters",
		"deny WebFetch(example.com)":        "domain:",
		"deny WebFetch(domain:a/b)":         "does not name a host",
		"allow WebFetch(domain:localhost)":  "net:HOST:PORT",
		"allow *":                           "in full",
		"allow mcp__*":                      "in full",
		"allow Bash(:*)":                    "no command",
		"allow Bash()":                      "empty",
		"allow Bash(ls | wc)":               "single commands",
		"allow Bash(CI=1 make)":             "single commands",
		`allow Bash(ls \*)`:                 "single commands",
		"allow Write(~/a)":                  "only Read and Edit",
		"allow Read(!a)":                    "start with !",
		"allow Edit([a)":                    "not a valid pattern",

		"deny Bash(" + strings.Repeat("*", 5000) + ")": "longer",
	} {
		kind, rule, _ := strings.Cut(text, " ")
		if _, err := Parse(rule, Kind(kind), Base{}); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%.50s: got %v; want an error with %q", text, err, why)
		}
	}
}
