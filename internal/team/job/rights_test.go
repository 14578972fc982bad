package job

import (
	"fmt"
	"strings"
	"testing"
)

func TestRightsComeFromTheNearestLevel(t *testing.T) {
	p := planner(t)
	stages := func(first, second string) string {
		return `{"stages":[{"agents":[{"name":"a","works":"a",` + first + `}]},{"agents":[{"reuse":"a"` + second + `}]}]}`
	}
	for _, c := range []struct{ plan, want string }{
		{`{"list":[{"works":"a"}]}`, ""},
		{`{"workspace":"Own","list":[{"works":"a","editable":"a"},{"works":"b","workspace":"shared"}]}`, "own a|"},
		{`{"workflow":{"workspace":"own","stages":[{"agents":[{"works":"a","edit_rules":"r"}]}]}}`, "own r"},
		{`{"workspace":"own","stages":[{"workspace":"shared","agents":[{"works":"a"},{"works":"b","workspace":"own"}]},
			{"agents":[{"works":"c"}]}]}`, "|own|own"},
		{`{"workspace":"own","editable":"a","list":[{"works":"a","read_only":"true"},{"works":"b"}]}`, "read-only|own a"},
		{`{"read_only":true,"list":[{"works":"a"},{"works":"b","read_only":false}]}`, "read-only|"},
		{stages(`"workspace":"own"`, ``), "own|own"},
		{stages(`"workspace":"own"`, `,"workspace":"shared"`), "own|"},
		{stages(`"read_only":true`, ``), "read-only|read-only"},
		{stages(`"read_only":true`, `,"works":"mend it"`), "read-only|"},
		{stages(`"read_only":true`, `,"editable":"a","edit_rules":"r"`), "read-only|a r"},
	} {
		var got []string
		for _, child := range must(p.parse(c.plan)).List {
			words := fmt.Sprintln(child.Workspace, strings.Join(child.Granted(p.Workspace), ","), child.EditRules)
			if child.ReadOnly {
				words += "read-only"
			}
			got = append(got, strings.Join(strings.Fields(words), " "))
		}
		if got := strings.Join(got, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.plan, got, c.want)
		}
	}
}

func TestBadRightsAndRetriesAreNamed(t *testing.T) {
	p := planner(t)
	stage := func(fields string) string { return `{"stages":[{"agents":[{"works":"a"}],` + fields + `}]}` }
	for _, c := range []struct{ plan, want string }{
		{`{"workspace":"mine","list":[{"works":"a"}]}`, `workspace: must be own or shared, not "mine"`},
		{`{"list":[{"works":"a","read_only":"maybe"}]}`, "list[0].read_only: must be true or false"},
		{`{"list":[{"works":"a","read_only":true,"editable":"a"}]}`, "list[0].editable: cannot go with read_only"},
		{`{"workspace":"own","list":[{"works":"a","editable":"a","workspace":"shared"}]}`, "list[0].edit_rules: is required"},
		{stage(`"retries":1`), "stages[0].retries: needs a check"},
		{stage(`"check":"x","retries":11`), "stages[0].retries: must be a whole number from 0 to 10, not 11"},
		{stage(`"check":"x","retries":-1`), "from 0 to 10, not -1"},
		{stage(`"check":"x","retries":1.5`), "from 0 to 10, not 1.5"},
		{stage(`"check":"x","retries":true`), "from 0 to 10, not true"},
	} {
		if _, err := p.parse(c.plan); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.plan, err, c.want)
		}
	}
	if got := must(p.parse(stage(`"check":"x","retries":"2"`))).Stages()[0].Retries; got != 2 {
		t.Errorf("%d retries", got)
	}
}

func TestReuseTakesEitherSeparator(t *testing.T) {
	p := planner(t)
	j := must(p.parse(`{"stages":[{"agents":[{"name":"a:b","works":"a"}]},
		{"agents":[{"reuse":"old:w"},{"reuse":"old/w"},{"reuse":"a:b"}]}]}`))
	if got := fmt.Sprintln(j.List[1].Reuse, j.List[2].Reuse, j.List[3].Reuse); got != "old/w old/w a_b\n" {
		t.Error(got)
	}
}
