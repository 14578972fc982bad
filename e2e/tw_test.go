package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// twWorld has children that answer "did TASK", and a supervisor that calls tw
// with whatever it is told.
type twWorld struct {
	*celltest.World
	t *testing.T
}

func newTwWorld(t *testing.T) twWorld {
	t.Parallel()
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		switch last := r.Last(); {
		case last.Role != llmtest.User:
			return llmtest.Say("done")
		case strings.Contains(last.Text, "CALL "):
			_, arguments, _ := strings.Cut(last.Text, "CALL ")
			arguments, _, _ = strings.Cut(arguments, " END")
			return llmtest.Call("tw", arguments)
		case strings.HasSuffix(last.Text, "break"):
			return llmtest.Fail(400, "no such luck")
		case strings.HasSuffix(last.Text, "ramble"):
			return llmtest.Say(strings.Repeat("on and on\n", 5000) + "the end")
		default:
			return llmtest.Say("did " + last.Text[strings.LastIndexByte(last.Text, '\n')+1:])
		}
	})
	return twWorld{w, t}
}

// call returns what the supervisor got.
func (w twWorld) call(format string, args ...any) string {
	w.t.Helper()
	result := w.send("CALL "+fmt.Sprintf(format, args...)+" END", "--json")
	for _, event := range slices.Backward(result.Events("tool_result")) {
		if event.Name == "tw" {
			return event.Content
		}
	}
	w.t.Fatalf("tw gave no result: %s", result)
	return ""
}

func (w twWorld) form(words string) celltest.Result { return w.send("/teamworks " + words) }

func (w twWorld) send(message string, args ...string) celltest.Result {
	if len(w.Sessions()) > 0 {
		args = append(args, "-c")
	}
	return w.Run(append(args, "-p", message)...)
}

func (w twWorld) idIn(text string) string {
	w.t.Helper()
	celltest.Contains(w.t, text, "created tw-")
	return regexp.MustCompile(`tw-[\d-]+`).FindString(text)
}

func TestTwOperations(t *testing.T) {
	w := newTwWorld(t)
	w.Set("autoallow", true)
	celltest.Contains(t, w.call(`{"operation":"help"}`), "reuse_context", "gate")
	id := w.idIn(w.call(`{"operation":"new","work-type":"parallel","path":"","list":"[{\"works\":\"apples\"},{\"works\":\"break\"}]"}`))
	on := func(operation, more string) string { return w.call(`{"operation":%q,"id":%q%s}`, operation, id, more) }

	celltest.Contains(t, on("status", ""), "pending  parallel  0/2", "worker_0 [pending] apples")
	celltest.Contains(t, on("stop", ""), "is not running")
	celltest.Contains(t, on("run", ""), "failed  parallel  1/2", "did apples", "no such luck")
	celltest.Contains(t, on("edit", `,"list":[{"works":"apples"},{"works":"pears"}]`), "1/2 done")
	celltest.Contains(t, on("run", `,"background":"false"`), "completed", "did apples", "did pears")
	celltest.Contains(t, on("remove", ""), "only the user")
	celltest.Contains(t, on("report", `,"worker":"worker_1"`), "did pears")
	celltest.Lacks(t, on("reports", `,"limit":"1"`), "did apples")

	second := w.idIn(w.call(`{"operation":"reuse","from":"%s/worker_1","name":"again"}`, id))
	celltest.Contains(t, w.call(`{"operation":"history"}`), id+"/worker_0 [ok] apples", second+"/again [pending] pears")
	celltest.Contains(t, w.call(`{"operation":"remove","id":%q}`, second), "removed")
	celltest.Lacks(t, w.call(`{"operation":"list"}`), second+" ")
}

func TestTwPagesALongReport(t *testing.T) {
	w := newTwWorld(t)
	w.Set("autoallow", true)
	w.Write("job.json", `{"list":[{"works":"ramble"}]}`)
	id := w.idIn(w.call(`{"operation":"new","path":"job.json"}`))
	celltest.Contains(t, w.call(`{"operation":"run","id":%q}`, id), "(shortened;")
	page := w.call(`{"operation":"report","id":"%s/worker_0"}`, id)
	celltest.Contains(t, page, "call again with offset")
	offset := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(page)[1]
	celltest.Contains(t, w.call(`{"operation":"report","id":"%s/worker_0","offset":%s}`, id, offset), "the end")
}

func TestTwAsksOnlyTheModelsRun(t *testing.T) {
	w := newTwWorld(t)
	id := w.idIn(w.call(`{"operation":"new","list":[{"works":"apples"}]}`))
	celltest.Lacks(t, w.call(`{"operation":"run","id":%q}`, id), "did apples")
	w.form("status " + id).WantStdout("pending")
	w.form("run " + id).WantCode(0).WantStdout("did apples")
}

func TestTwStoresNothingOfABadPlan(t *testing.T) {
	w := newTwWorld(t)
	w.Write(".env", `{"list":[{"works":"hunter2"}]}`)
	for arguments, want := range map[string]string{
		`{"operation":"fly"}`:               "unknown operation",
		`{"operation":"run"}`:               `"id" is required`,
		`{"operation":"new"}`:               "no list, workflow or path",
		`{"operation":"new","path":".env"}`: "needs an approval",
		`{"operation":"new","list":[{"works":"a","provider":"nope"}]}`: "list[0].provider: unknown provider",
		`{"operation":"reuse","from":"worker_0"}`:                      "JOB/worker",
	} {
		celltest.Contains(t, w.call("%s", arguments), want)
	}
	w.Write("teamwork.workflow.json", `{"stages":[{"agents":[]}]}`)
	w.form("workflow run").WantCode(1).WantStderr("teamwork.workflow.json: stages[0].agents: must not be empty")
	w.form("").WantAnswer("no jobs")
}

func TestTeamworksForms(t *testing.T) {
	w := newTwWorld(t)
	id := w.idIn(w.form("new").Stdout)
	w.form("run " + id).WantCode(1).WantStderr("no children")
	w.form("id:" + id + ` works:pick some apples name:a think:low writes:a.md,*.{c,h} rules:"append only"`).WantStdout("added a")
	w.form("id:" + id + " works:pears bg:prolegomena").WantStdout("added worker_1")
	w.form("max 2").WantAnswer("max children: 2")
	w.form("max 101").WantCode(1)
	w.form("id:" + id + " works:plums").WantCode(1).WantStderr("too many children")
	w.form("status "+id).WantStdout("pick some apples", "think low", "may edit: a.md, *.{c,h}", "rules: append only", "given the conversation")
	w.form("rm " + id + ":worker_1").WantCode(0)
	w.form("run_bg " + id).WantCode(0)
	w.form("stop " + id).WantCode(1).WantStderr("not running")
	w.form("resume " + id).WantCode(1).WantStderr("completed")
	w.form("report " + id + ":a").WantStdout("did pick some apples")
	w.form("reports " + id + " worker:a n:1 full").WantStdout("did pick some apples")
	w.form("stauts").WantCode(1).WantStderr("did you mean status")
	w.form("status").WantCode(1).WantStderr("usage: /teamworks status ID")
	w.form("help").WantStdout("run_bg ID", "works:TASK")

	w.Run("-p", "/teamworks").WantAnswer("no jobs")
	w.Run("-p", "/teamworks all").WantStdout(id, "session ")
	w.Run("-p", "/teamworks history all").WantStdout(id + "/a [ok]")
	w.Run("-p", "/teamworks rm "+id).WantCode(1).WantStderr("belongs to session")
	w.form("rm " + id).WantCode(0)

	w.Write("my job.json", `{"list":[{"works":"break"}]}`)
	w.form(`workflow "my job.json" run`).WantCode(1).WantStdout("created tw-", "no such luck").WantStderr("failed")
}

func TestTeamworksOpensCellCppJobs(t *testing.T) {
	w := newTwWorld(t)
	w.Run("-p", "hello").WantCode(0)
	stored := w.SessionFile(w.Session(), "teamworks.json")
	if err := os.CopyFS(filepath.Dir(stored), os.DirFS("../internal/team/job/testdata/cellcpp")); err != nil {
		t.Fatal(err)
	}
	original := w.Read(stored)
	w.form("").WantStdout("tw-1788623888-0  failed", "tw-20260910-124236  waiting")
	w.form("report tw-1788623888-0:worker_0").WantStdout("Retries have no limit.")
	w.form("resume tw-20260910-124236").WantCode(0).WantStdout("completed", "The docs are thin.")
	w.WantFile(stored+".bak", original)
}
