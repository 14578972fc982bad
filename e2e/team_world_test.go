package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// The roles that are not children.
const (
	supervisorRole = "(supervisor)"
	reviewerRole   = "(reviewer)"
)

const runJobFile = "/teamworks workflow job.json run"

// teamWorld is a world whose model has a script for each role.
type teamWorld struct {
	*celltest.World
	t     testing.TB
	roles *sync.Map
}

// newTeam writes the plan to job.json. A child with no script just reports.
func newTeam(t testing.TB, plan string, opts ...celltest.Option) teamWorld {
	w := teamWorld{t: t, roles: new(sync.Map)}
	w.World = celltest.New(t, w.reply, opts...)
	w.Write("job.json", plan)
	w.play(reviewerRole, llmtest.Always(llmtest.Say("APPROVE")))
	return w
}

// together is a parallel job of these children.
func together(children ...string) string {
	return `{"work-type":"parallel","list":[` + strings.Join(children, ",") + `]}`
}

func plainChild(name string) string {
	return fmt.Sprintf(`{"name":%q,"works":"The task of %s."}`, name, name)
}

func grantedChild(name, editable string) string {
	return fmt.Sprintf(`{"name":%q,"works":"Edit it.","editable":[%q],"edit_rules":"Keep it polite."}`, name, editable)
}

func roleOf(r *llmtest.Request) string {
	if strings.HasPrefix(r.System, "You review one change") {
		return reviewerRole
	}
	if before, _, found := strings.Cut(r.Text(), ", a child agent."); found {
		return before[strings.LastIndexByte(before, ' ')+1:]
	}
	return supervisorRole
}

func (w teamWorld) reply(r *llmtest.Request) llmtest.Reply {
	if script, ok := w.roles.Load(roleOf(r)); ok {
		return script.(llmtest.Script)(r)
	}
	return llmtest.Say("Report of " + roleOf(r) + ".")
}

func (w teamWorld) play(role string, script llmtest.Script) { w.roles.Store(role, script) }

// does gives a role these replies, and then its report.
func (w teamWorld) does(role string, replies ...llmtest.Reply) {
	w.play(role, llmtest.Sequence(append(replies, llmtest.Say("Report of "+role+"."))...))
}

// hold keeps a role's reply in that round back until the condition holds.
func (w teamWorld) hold(role string, round int, until func() bool) {
	script, _ := w.roles.Load(role)
	w.play(role, func(r *llmtest.Request) llmtest.Reply {
		if r.Round() == round {
			celltest.Await(w.t.Context(), until)
		}
		return script.(llmtest.Script)(r)
	})
}

// asked is the condition that a role has made at least n requests.
func (w teamWorld) asked(role string, n int) func() bool {
	return func() bool { return len(w.requestsOf(role)) >= n }
}

func (w teamWorld) requestsOf(role string) []*llmtest.Request {
	return slices.DeleteFunc(slices.Clone(w.Requests()), func(r *llmtest.Request) bool { return roleOf(r) != role })
}

// seenBy returns the text of a role's latest request.
func (w teamWorld) seenBy(role string) string {
	w.t.Helper()
	requests := w.requestsOf(role)
	if len(requests) == 0 {
		w.t.Fatalf("%s made no request", role)
	}
	return requests[len(requests)-1].Text()
}

// wantResults checks a part of the result of each of a role's latest calls.
func (w teamWorld) wantResults(role string, parts ...string) {
	w.t.Helper()
	requests := w.requestsOf(role)
	if len(requests) <= len(parts) {
		w.t.Fatalf("%s made %d requests, too few for %d results", role, len(requests), len(parts))
	}
	for i, r := range requests[len(requests)-len(parts):] {
		celltest.Contains(w.t, r.LastResult(), parts[i])
	}
}

func (w teamWorld) wantRequests(role string, want int) {
	w.t.Helper()
	if got := len(w.requestsOf(role)); got != want {
		w.t.Errorf("%s made %d requests, want %d", role, got, want)
	}
}

// job returns the session's newest job as it is on disk.
func (w teamWorld) job() *job.Job {
	w.t.Helper()
	store, err := job.Open(w.SessionFile(w.Session(), ""))
	if err != nil || len(store.All()) == 0 {
		w.t.Fatalf("no job is stored: %v", err)
	}
	return store.All()[len(store.All())-1]
}

func (w teamWorld) wantStatus(want job.Status) {
	w.t.Helper()
	if j := w.job(); j.Status != want {
		w.t.Fatalf("the job is %s, want %s: %+v", j.Status, want, j)
	}
}

func (w teamWorld) resume(flags ...string) celltest.Result {
	w.t.Helper()
	return w.Run(append(flags, "-c", "-p", "/teamworks resume "+w.job().ID)...)
}

// supervises has the main agent make these tw calls, with the newest job's id for ID.
func (w teamWorld) supervises(calls ...string) {
	next := make(chan string, len(calls))
	for _, call := range calls {
		next <- call
	}
	close(next)
	w.play(supervisorRole, func(*llmtest.Request) llmtest.Reply {
		call, more := <-next
		if !more {
			return llmtest.Say("Supervised.")
		}
		if strings.Contains(call, "ID") {
			call = strings.ReplaceAll(call, "ID", w.job().ID)
		}
		return llmtest.Call("tw", call)
	})
}

const (
	twNew = `{"operation":"new","path":"job.json"}`
	twRun = `{"operation":"run","id":"ID"}`
	twBg  = `{"operation":"run","id":"ID","background":true}`
)

func reads(path string) llmtest.Reply { return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, path)) }

func writes(path, content string) llmtest.Reply {
	return llmtest.Call("write", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

func edits(path, search, content string) llmtest.Reply {
	return llmtest.Call("edit", fmt.Sprintf(`{"path":%q,"search":%q,"content":%q}`, path, search, content))
}

func runs(line string) llmtest.Reply { return llmtest.Call("exec", fmt.Sprintf(`{"cmd":%q}`, line)) }
