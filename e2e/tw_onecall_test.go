package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

const (
	twLook  = `{"operation":"run","list":[{"name":"a","works":"Look.","read_only":true}]}`
	twWrite = `{"operation":"run","list":[{"name":"a","works":"Write."}]}`
)

func (w teamWorld) wantNoJob() {
	w.t.Helper()
	w.Run("-c", "-p", "/teamworks").WantAnswer("no jobs")
}

func TestTwRunsAPlanInOneCall(t *testing.T) {
	t.Parallel()
	const stages = `{"read_only":true,"stages":[{"agents":[{"name":"a","works":"Look."}]}]}`
	for _, call := range []string{
		twLook, `{"operation":"run","id":"","workflow":` + stages + `}`, `{"operation":"run","path":"job.json"}`,
	} {
		w := newTeam(t, stages)
		w.supervises(call)
		result := w.Run("-p", "go").WantAnswer("Supervised.")
		w.wantStatus(job.Completed)
		w.wantRequests(supervisorRole, 2)
		w.wantResults(supervisorRole, w.job().ID+"  completed")
		if seen := w.seenBy(supervisorRole); strings.Count(seen, "Report of a.") != 1 || strings.Contains(seen, "<cell-notice from") {
			t.Errorf("want the report once, and no notice:\n%s", seen)
		}
		celltest.Lacks(t, result.Stderr, "notice from")
	}
}

func TestTwAsksForWhatCanChangeSomething(t *testing.T) {
	t.Parallel()
	const (
		mixed   = `{"operation":"run","list":[{"works":"a","read_only":true},{"works":"b"}]}`
		checked = `{"operation":"run","read_only":true,"stages":[{"check":"touch made","agents":[{"works":"a"}]}]}`
	)
	for _, c := range []struct{ call, flags, want string }{
		{twWrite, "", "needs an approval"},
		{mixed, "", "needs an approval"},
		{checked, "", "needs an approval"},
		{checked, "--sandbox plan", "needs an approval"},
		{checked, "--allow tw", "the check of stage stage_0 did not pass"},
		{twWrite, "--allow tw", "completed"},
		{twWrite, "--sandbox plan", "completed"},
		{twWrite, "--sandbox readonly", "completed"},
	} {
		w := newTeam(t, "")
		w.supervises(c.call)
		w.Run(append(strings.Fields(c.flags), "-p", "go")...)
		w.wantResults(supervisorRole, c.want)
		if c.want == "needs an approval" {
			w.wantNoJob()
		}
		if w.Exists("made") {
			t.Errorf("with %q, the check ran unasked", c.flags)
		}
	}
}

func TestTwDenyRuleRefusesEvenAHarmlessJob(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.Set("deny", []string{"tw"})
	w.supervises(twLook)
	w.Run("--yes", "-p", "go")
	w.wantResults(supervisorRole, `deny rule "tw"`)
	w.wantNoJob()
}

func TestTwRunDropsNoArgument(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.Write(".env", `{"list":[{"works":"hunter2"}]}`)
	w.supervises(twNew,
		`{"operation":"run","id":"ID","list":[{"works":"Something else."}]}`,
		`{"operation":"run","id":"ID","read_only":true}`,
		`{"operation":"run","id":"ID/a"}`,
		`{"operation":"run","path":".env"}`,
		`{"operation":"run","path":"job.json","list":[{"works":"a"}]}`,
		`{"operation":"run","list":[{"works":"a","workspace":"mine"}]}`,
		`{"operation":"run","id":"ID","list":[`+plainChild("a")+`]}`)
	w.Run("--yes", "-p", "go")
	w.wantResults(supervisorRole, "id: cannot go with a plan", "id: cannot go with a plan", "takes a whole job",
		"may hold secrets", "path: cannot go with", "list[0].workspace: must be own or shared", "completed")
	w.wantRequests("a", 1)
}

func TestTwNamesAChildEitherWay(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.supervises(twLook,
		`{"operation":"report","id":"ID/a"}`, `{"operation":"report","id":"ID:a"}`,
		`{"operation":"report","worker":"ID:a"}`, `{"operation":"report","id":"ID","worker":"ID/a"}`,
		`{"operation":"report","id":"ID/a","worker":"b"}`, `{"operation":"remove","id":"ID/"}`,
		`{"operation":"run","list":[{"reuse":"ID:a","name":"b"}]}`, `{"operation":"reuse","from":"ID:b"}`)
	w.Run("-p", "go")
	const report = "Report of a."
	w.wantResults(supervisorRole, report, report, report, report, "disagree", "names no worker", "Report of b.", "created")
}

func TestTwStopsOneChild(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("slow"), plainChild("other")))
	w.play("slow", llmtest.Always(llmtest.Say("Now").Hang()))
	w.does("other")
	w.hold("other", 0, w.asked(supervisorRole, 3))
	w.supervises(`{"operation":"run","path":"job.json","background":true}`, `{"operation":"stop","id":"ID:slow"}`)
	w.hold(supervisorRole, 1, w.asked("slow", 1))
	w.Run("--yes", "-p", "go")
	if j := w.job(); j.Reports["slow"].Status != job.ChildStopped || !j.Finished("other") {
		t.Errorf("the reports are %+v", j.Reports)
	}
}

func TestReadOnlyChildChangesNothing(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.Setenv("CELL_JAIL", "none")
	w.Write("old.txt", "old\n")
	w.does("a", reads("old.txt"), edits("old.txt", "old", "new"), writes("new.txt", "x"), runs("touch new.txt"))
	w.supervises(`{"operation":"run","editable":["old.txt"],"edit_rules":"Any.","workspace":"own",
		"list":[{"name":"a","works":"Look.","read_only":true}]}`)
	w.Run("--yes", "--sandbox", "full-access", "--allow", "touch", "-p", "go").WantAnswer("Supervised.")
	w.wantResults("a", "old", "you are read-only", "you are read-only", "no command can run")
	w.WantFile("old.txt", "old\n")
	if w.Exists("new.txt") {
		t.Error("a read-only child made a file")
	}
}

func TestTwReportsOfABackgroundJobComeOnce(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.supervises(strings.Replace(twLook, "{", `{"background":true,`, 1), `{"operation":"reports","id":"ID"}`)
	w.does("a")
	w.hold("a", 0, w.asked(supervisorRole, 2))
	w.hold(supervisorRole, 1, func() bool { return w.job().Status == job.Completed })
	w.Run("-p", "go").WantAnswer("Supervised.")
	before, after, found := strings.Cut(w.seenBy(supervisorRole), "Report of a.")
	if !found {
		t.Fatalf("there is no report in:\n%s", before)
	}
	celltest.Lacks(t, after, "Report of a.", "a started", "a ok")
}

func TestTheUsersRunLeavesOnlyItsEndAndAChildsWords(t *testing.T) {
	t.Parallel()
	w := newTeam(t, `{"stages":[{"agents":[`+plainChild("a")+`]}]}`)
	w.does("a", llmtest.Call("notice", `{"body":"Half way."}`))
	w.Run("-p", runJobFile).WantStdout("Report of a.")
	left := w.Run("-c", "-p", "/notices").WantStdout("completed", "Half way.").Stdout
	celltest.Lacks(t, left, "started", "ended", "a ok", "Report of a.")
}

func TestTwShowsHowToUseAKeptPatch(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.Run("-p", runJobFile).WantCode(0)
	stored := w.SessionFile(w.Session(), "teamworks.json")
	w.Write(stored, strings.Replace(w.Read(stored), `"status": "ok"`, `"status": "failed", "patch": "/my work/a.patch"`, 1))
	w.Run("-c", "-p", "/teamworks reports").WantStdout("was not merged", "git apply '/my work/a.patch'")
}
