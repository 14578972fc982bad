package record

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/state/session"
	"cell/internal/state/usage"
	"cell/internal/team/job"
)

func reply(content string) *chat.Message {
	return &chat.Message{Role: chat.Assistant, Content: content, Usage: chat.Usage{Input: 10}}
}

func TestAChildsCompactionsAreFollowedAndCounted(t *testing.T) {
	store, err := job.Open(t.TempDir())
	j := &job.Job{List: []job.Child{{Name: "a"}, {Name: "idle"}}}
	if err != nil || store.Add(j) != nil {
		t.Fatal("cannot make a job: ", err)
	}
	task := &chat.Message{Role: chat.User, Content: "task"}
	summary := func(archive string) *chat.Message {
		return &chat.Message{Role: chat.Assistant, Kind: chat.KindSummary, Ref: archive, Content: "summary"}
	}
	for name, messages := range map[string][]*chat.Message{
		"a.compact-1.jsonl": {task, reply("one")},
		"a.compact-2.jsonl": {task, summary("a.compact-1.jsonl"), reply("two")},
		"a.jsonl":           {task, summary("a.compact-2.jsonl"), reply("three")},
	} {
		if err := session.Save(filepath.Join(store.Folder(j.ID), name), messages); err != nil {
			t.Fatal(err)
		}
	}
	s := Session{Jobs: gatherJobs(store)}
	var said []string
	for _, m := range s.Jobs[0].Children["a"].Conversation.Messages() {
		said = append(said, m.Content)
	}
	if got := strings.Join(said, " "); got != "task one summary two summary three" {
		t.Errorf("the conversation is %q", got)
	}
	if err := s.Jobs[0].Children["idle"].Conversation.Problem; err != nil {
		t.Errorf("a child that has not run has the problem %v", err)
	}
	s.count(usage.Totals{})
	if s.Usage.Ledger || s.Usage.Total.Input != 30 || s.Jobs[0].Used.Requests != 3 {
		t.Errorf("with no ledger, the usage is %+v", s.Usage)
	}
}

func TestEveryRequestOfTheLedgerIsCountedOnce(t *testing.T) {
	withChild := func(id string) Job {
		return Job{Job: &job.Job{ID: id, List: []job.Child{{Name: "a"}}}, Children: map[string]*Child{"a": {}}}
	}
	s := Session{ID: "s", Jobs: []Job{withChild("tw"), withChild("tw-1")}}
	s.count(usage.Totals{Sessions: map[string]usage.Record{
		"s":              {Requests: 1},
		"tw-a":           {Requests: 2, Parent: "s"},
		"tw-1-a":         {Requests: 4, Parent: "s"},
		"tw-1-replanned": {Requests: 8, Parent: "s"},
		"removed-a":      {Requests: 16, Parent: "s"},
		"tw-b":           {Requests: 32, Parent: "another"},
	}})
	u := s.Usage
	first, second := s.Jobs[0].Used, s.Jobs[1].Used
	got := [...]int{u.Main.Requests, first.Requests, second.Requests, u.Removed.Requests, u.Total.Requests}
	if got != [...]int{1, 2, 12, 16, 31} {
		t.Errorf("the main agent, the jobs, the removed and the total have %v", got)
	}
}
