package job

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planner(t testing.TB) Planner {
	cfg := config.Default()
	cfg.Providers = []config.Provider{{Name: "home"}, {Name: "away"}}
	ws := must(workspace.New(workspace.Options{Dir: t.TempDir(), Home: t.TempDir(), DataRoot: t.TempDir()}))
	old := &Job{
		ID: "old", Settings: Settings{Think: new(chat.ThinkMax)},
		List: []Child{{Name: "w", Works: "before", Settings: Settings{Model: "its"}}},
	}
	return Planner{Workspace: ws, Config: cfg, Find: func(id string) (*Job, error) {
		if id != old.ID {
			return nil, errors.New("there is no job")
		}
		return old, nil
	}}
}

func (p Planner) parse(plan string) (*Job, error) {
	fields, err := parseFile("f", []byte(plan))
	if err != nil {
		return nil, err
	}
	return p.Plan(fields)
}

var refusals = map[string]string{
	`[]`:                                     "f must hold one object",
	`{"list": [`:                             "unexpected EOF",
	`{}`:                                     "list: must not be empty",
	`{"stages":[]}`:                          "stages: must not be empty",
	`{"lists":[1]}`:                          `lists: unknown field; did you mean "list"?`,
	`{"list":"do it"}`:                       "list: must be a list",
	`{"list":["do it"]}`:                     "list[0]: must be an object",
	`{"list":[{}]}`:                          "list[0].works: is required",
	`{"list":[{"work":"a"}]}`:                `list[0].work: unknown field; did you mean "works"?`,
	`{"stages":[{"agents":[]}]}`:             "stages[0].agents: must not be empty",
	`{"list":[{"works":["a"]}]}`:             "list[0].works: must be text",
	`{"list":[{"works":"a"}],"stages":[{}]}`: "stages: cannot go with list",
	`{"work-type":"fast","list":[{"works":"a"}]}`:                                   "work-type: must be",
	`{"provider":"x","list":[{"works":"a"}]}`:                                       `provider: unknown provider "x"; the providers are: home, away`,
	`{"list":[{"works":"a","think":9}]}`:                                            "list[0].think: unknown think level",
	`{"list":[{"works":"a","editable":"a.go"}]}`:                                    "list[0].edit_rules: is required",
	`{"list":[{"works":"a","editable":["a","~/b"]}]}`:                               `list[0].editable[1]: "~/b" is outside the workspace`,
	`{"list":[{"works":"a","editable":["*/../../b"]}]}`:                             "after a wildcard",
	`{"list":[{"works":"a","editable":["[a"]}]}`:                                    "is not a valid glob",
	`{"list":[{"works":"a","editable":[".git/config"]}]}`:                           "is protected",
	`{"list":[{"works":"a","name":"a b"},{"name":"A/B"}]}`:                          "list[1].name: duplicate",
	`{"list":[{"reuse":"gone/w"}]}`:                                                 "list[0].reuse: there is no job",
	`{"list":[{"reuse":"old/x"}]}`:                                                  `list[0].reuse: old has no worker "x"`,
	`{"workflow":{"stages":[{"gate":"maybe"}]}}`:                                    "workflow.stages[0].gate: must be true or false",
	`{"stages":[{"agents":[{"works":"a"},{"reuse":"worker_0"}]}]}`:                  "stages[0].agents[1].reuse: \"worker_0\" is not a worker of an earlier stage",
	`{"stages":[{"agents":[{"reuse":"b"}]},{"agents":[{"name":"b","works":"a"}]}]}`: "stages[0].agents[0].reuse:",
	`{"list":[` + strings.Repeat(`{"works":"a"},`, 6) + `]}`:                        "list[5].works: too many children",
}

func TestPlanNamesTheBadField(t *testing.T) {
	p := planner(t)
	for plan, want := range refusals {
		if _, err := p.parse(plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", plan, err, want)
		}
	}
}

func TestPlanIsTheSameHoweverItIsWritten(t *testing.T) {
	p := planner(t)
	want := must(p.parse(`{"stages":[{"gate":true,"think":2,"agents":[{"works":"a"}]}]}`))
	for _, plan := range []string{
		"\ufeff// note\r\n{\"stages\":[{\"gate\":true,\"think\":\"med\",\"agents\":[{\"works\":\"a\",},],},],}",
		`{"workflow":{"stages":[{"gate":"true","think":"2","mode":"Serial","agents":[{"works":"a","name":null}]}]},"list":[]}`,
		`{"workflow":"{\"stages\":[{\"gate\":1,\"think\":2,\"agents\":[{\"works\":\"a\"}]}]}"}`,
		`{"stages":[{"gate":true,"think":2,"agents":"[{\"works\":\"a\"}]"}]}`,
	} {
		if got, err := p.parse(plan); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", plan, got, err)
		}
	}
}

func TestInheritance(t *testing.T) {
	p := planner(t)
	for plan, want := range map[string]Settings{
		`{"list":[{"works":"a"}]}`:                                                            {},
		`{"provider":"away","list":[{"works":"a","model":"m"}]}`:                              {"away", "m", nil},
		`{"model":"m","list":[{"works":"a","provider":"away"}]}`:                              {"away", "", nil},
		`{"model":"m","list":[{"works":"a","provider":"home"}]}`:                              {"home", "m", nil},
		`{"think":1,"model":"m","stages":[{"model":"s","agents":[{"works":"a","think":0}]}]}`: {"", "s", new(chat.ThinkOff)},
		`{"provider":"away","model":"m","list":[{"reuse":"old/w"}]}`:                          {"home", "its", new(chat.ThinkMax)},
		`{"think":"low","list":[{"reuse":"old/w","provider":"away"}]}`:                        {"away", "", new(chat.ThinkLow)},
	} {
		if got := must(p.parse(plan)).List[0].Settings; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", plan, got, want)
		}
	}
	j := must(p.parse(`{"editable":"a","edit_rules":"r","stages":[
		{"agents":[{"works":"a","editable":"b"},{"works":"b","editable":[]},{"works":"c"}]},{"agents":[{"reuse":"worker_0"}]}]}`))
	for i, want := range []string{"b", "", "a", "b"} {
		if got := strings.Join(j.List[i].Granted(p.Workspace), ","); got != want {
			t.Errorf("child %d may edit %q, want %q", i, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	j := must(planner(t).parse(`{"list":[{"works":"a","name":"worker_1"},{"works":"a"},{"works":"a","name":"../x:y"},{"works":"a","name":"NUL"},{"works":"a","name":"审查"}]}`))
	if got := strings.Join(j.Stages()[0].Workers, " "); got != "worker_1 worker_2 ___x_y NUL_ 审查" {
		t.Error(got)
	}
}

func TestEditableMatches(t *testing.T) {
	ws := planner(t).Workspace
	if err := store.WriteFile(filepath.Join(ws.Dir, "app", "[id]", "[id].tsx"), nil); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ given, yes, no string }{
		{"app/[id]/[id].tsx", "app/[id]/[id].tsx", "app/i/d.tsx"},
		{"app/[id]/*.tsx", "app/[id]/a.tsx", "app/i/a.tsx"},
		{"./**/*.{go,md}", "a/b/c.md", "a/b/c.txt"},
		{"app/../v[12].go", "v1.go", "v3.go"},
	} {
		glob, dir := must(resolveGlob(ws, c.given)), filepath.ToSlash(ws.Dir)+"/"
		if !must(doublestar.Match(glob, dir+c.yes)) || must(doublestar.Match(glob, dir+c.no)) {
			t.Errorf("%s became %s", c.given, glob)
		}
	}
}

func TestReplanKeepsWhatIsUnchanged(t *testing.T) {
	p := planner(t)
	const before = `{"stages":[{"agents":[{"works":"a"}],"check":"x"},{"agents":[{"works":"b"},{"works":"c"}],"gate":true},{"agents":[{"works":"d"}]}]}`
	for _, c := range []struct {
		old, new      string
		next, reports int
	}{{`"d"`, `"e"`, 2, 3}, {`"c"`, `"e"`, 1, 2}, {`"x"`, `"y"`, 0, 3}, {`,"gate":true`, ``, 2, 3}} {
		s, j := must(Open(t.TempDir())), must(p.parse(before))
		j.NextStage, j.Reports = 2, map[string]Report{
			"worker_0": {Status: ChildOK}, "worker_1": {Status: ChildOK}, "worker_2": {Status: ChildOK},
		}
		j = must(j, s.Add(j))
		j = must(s.Replan(j.ID, must(p.parse(strings.Replace(before, c.old, c.new, 1)))))
		if j.NextStage != c.next || len(j.Reports) != c.reports {
			t.Errorf("changing %s left stage %d and %d reports", c.old, j.NextStage, len(j.Reports))
		}
	}
}

func TestStoredFormats(t *testing.T) {
	j := must(must(Open("testdata/v1")).Get("tw-20261225-120000"))
	if !j.Finished("fixer") || j.Stages()[0].Check != "go test ./..." || j.Owners["/src/app/a_test.go"] != "fixer" {
		t.Errorf("version 1: %+v", j)
	}
	j = must(must(Open("testdata/v1")).Get("tw-20261225-130000"))
	if j.Finished("fixer") || j.Retry.Count != 1 || j.Changes[0] != (Change{"fixer", "b.go", 1798203600000, ""}) {
		t.Errorf("version 1, during a retry: %+v", j)
	}
	s := must(Open("testdata/cellcpp"))
	j = must(s.Get("tw-20260910-124236"))
	if j.NextStage != 1 || j.CreatedAt != 1789044156 || j.Think != nil || *j.List[0].Think != chat.ThinkHigh ||
		!j.Stages()[0].Pause || j.Reports["scan"].ToolCalls != 1 {
		t.Errorf("cell.cpp: %+v", j)
	}
	messages := must(s.Messages("tw-1788623888-0", "worker_0"))
	if last := messages[len(messages)-1].Content; last != "Retries have no limit." {
		t.Errorf("the last message is %q", last)
	}
}

func FuzzPlan(f *testing.F) {
	f.Add(string(must(os.ReadFile("../../../examples/ship-it.workflow.json"))))
	for plan := range refusals {
		f.Add(plan)
	}
	p := planner(f)
	f.Fuzz(func(t *testing.T, plan string) {
		j, err := p.parse(plan)
		if err != nil {
			return
		}
		for i, c := range j.List {
			if c.Works == "" || safe(c.Name) != c.Name || j.Child(c.Name) != &j.List[i] ||
				len(c.Editable) > 0 && c.EditRules == "" || i >= p.Config.TeamworkMaxChildren {
				t.Errorf("accepted %+v", c)
			}
		}
	})
}
