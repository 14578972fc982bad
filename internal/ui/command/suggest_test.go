package command

import (
	"strings"
	"testing"
)

func TestUnknownSuggestsOnlyNearAndHarmlessNames(t *testing.T) {
	for name, want := range map[string]string{
		"/thnik": "did you mean /think?", "/HLEP": "did you mean /help?", "/teamw": "did you mean /teamworks?",
		"/cleer": "", "/cle": "", "/nwe": "", "/und": "", "/compcat": "", "/deploy": "", "/x": "", "/": "",
		"/Login": "cell --login", "/permissions": "/sandbox", "/config": "config.json", "/memory": "AGENTS.md",
		"/agents": ".cell/agents",
	} {
		got := unknown(name, All(), "see /help").Error()
		if !strings.Contains(got, want) || want == "" && got != "unknown command "+name+"; see /help" {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}
