package provider

import "testing"

func TestChooseModel(t *testing.T) {
	listed := []string{"claude-opus-2", "claude-haiku-2", "claude-haiku-1", "small"}
	for _, c := range []struct {
		wish, usual string
		list        []string
		want        string
	}{
		{"haiku", "claude-opus-1", listed, "claude-haiku-2"},
		{"Opus[1m]", "claude-opus-1", listed, "claude-opus-1"},
		{"sonnet", "claude-opus-1", listed, "claude-opus-1"},
		{"opus", "small", listed, "small"},
		{"small", "big", listed, "small"},
		{"other:small", "big", listed, "big"},
		{"small", "big", nil, "small"},
		{"claude-opus-2", "big", nil, "big"},
	} {
		if got := chooseModel(c.wish, c.usual, func() []string { return c.list }); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
