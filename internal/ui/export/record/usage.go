package record

import (
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/usage"
)

// Usage is what a session used. Main, Removed and the jobs add up to Total.
type Usage struct {
	Total   usage.Record
	Main    usage.Record
	Removed usage.Record // by jobs that have since been removed
	// Ledger says that the figures are those of /usages, which also has summaries,
	// reviews, and turns that were undone or cleared. Otherwise they count the stored replies.
	Ledger bool
}

// count shares the ledger's figures out among the agents.
func (s *Session) count(totals usage.Totals) {
	s.Usage = Usage{Total: totals.Session(s.ID), Main: totals.Sessions[s.ID], Ledger: true}
	if s.Usage.Total.Requests == 0 {
		s.countReplies()
		return
	}
	unclaimed := maps.Clone(totals.Sessions)
	maps.DeleteFunc(unclaimed, func(_ string, r usage.Record) bool { return r.Parent != s.ID })
	for i := range s.Jobs {
		j := &s.Jobs[i]
		for _, plan := range j.List {
			key := j.ID + "-" + plan.Name
			j.Children[plan.Name].Used = unclaimed[key]
			j.Used.Add(unclaimed[key])
			delete(unclaimed, key)
		}
	}
	for key, r := range unclaimed {
		s.accountOf(key).Add(r)
	}
}

// accountOf returns where to count a child that no plan has any more.
func (s *Session) accountOf(key string) *usage.Record {
	for i, j := range slices.Backward(s.Jobs) { // a later job's id may extend an earlier one's
		if strings.HasPrefix(key, j.ID+"-") {
			return &s.Jobs[i].Used
		}
	}
	return &s.Usage.Removed
}

// countReplies is for what the ledger does not know.
func (s *Session) countReplies() {
	main := s.Main.used()
	s.Usage = Usage{Total: main, Main: main}
	for i := range s.Jobs {
		j := &s.Jobs[i]
		for _, child := range j.Children {
			child.Used = child.Conversation.used()
			j.Used.Add(child.Used)
		}
		s.Usage.Total.Add(j.Used)
	}
}

func (c Conversation) used() (sum usage.Record) {
	for _, m := range c.Messages() {
		if m.Role == chat.Assistant && m.Kind != chat.KindSummary {
			sum.Add(usage.Record{Requests: 1, Usage: m.Usage})
		}
	}
	return sum
}
