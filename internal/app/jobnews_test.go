package app

import (
	"slices"
	"testing"

	"cell/internal/state/notice"
)

func TestOnlyAJobsEndOutlivesItsReports(t *testing.T) {
	t.Parallel()
	sent := []notice.Notice{
		{ID: "started", From: "teamwork/j", Topic: "job"},
		{ID: "progress", From: "teamwork/j/a", Topic: "worker"},
		{ID: "ended", From: "teamwork/j", Topic: "job"},
	}
	for name, c := range map[string]struct {
		sent    int
		toModel bool
		want    []string
	}{
		"nothing sent":             {0, false, nil},
		"the end is still to come": {2, false, []string{"started", "progress"}},
		"the end has come":         {3, false, []string{"started", "progress"}},
		"the model knows the end":  {3, true, []string{"started", "progress", "ended"}},
	} {
		var news jobNews
		for _, n := range sent[:c.sent] {
			news.add(n)
		}
		if got := news.stale("j", c.toModel); !slices.Equal(got, c.want) {
			t.Errorf("%s: the stale notices are %q, want %q", name, got, c.want)
		}
	}
}
