// Package atif writes a session in the Agent Trajectory Interchange Format, the
// JSON document that the Harbor benchmark harness reads.
//
// The main agent is the root trajectory, and each child that ran is one inside it.
package atif

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"cell/internal/state/usage"
	"cell/internal/ui/export/record"
)

// Extension ends the name of a trajectory's file.
const Extension = ".atif.json"

const ledgerNote = "final_metrics counts every request of the session: those of the children, and also " +
	"summaries, reviews, and turns that were undone or cleared, which have no step with metrics."

// Write writes the trajectory. version is cell's.
func Write(w io.Writer, s record.Session, version string) error {
	root := newTrajectory(s.ID, version, s.Main, s.Usage.Total)
	root.TrajectoryID, root.Extra.Dir, root.Extra.Archive = s.ID, s.Dir, s.Archive
	if s.Usage.Ledger {
		root.Notes = ledgerNote
	}
	for _, problem := range s.Problems {
		root.Extra.Missing = append(root.Extra.Missing, problem.Error())
	}
	for _, j := range s.Jobs {
		root.addJob(j)
	}
	if len(root.Steps) == 0 {
		return errors.New("there is nothing to export: a trajectory needs at least one message")
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(root)
}

func newTrajectory(session, version string, c record.Conversation, used usage.Record) trajectory {
	t := trajectory{
		SchemaVersion: schemaVersion, SessionID: session, Agent: agent{Name: "cell", Version: version},
		FinalMetrics: finalMetrics{
			Prompt: used.Input, Completion: used.Output, Cached: used.Cached, Cost: used.Cost,
			Extra: usageExtra{Requests: used.Requests, CacheWrite: used.CacheWrite},
		},
	}
	if c.Problem != nil {
		t.Extra.Missing = []string{c.Problem.Error()}
	}
	for _, m := range c.Messages() {
		t.addMessage(m)
	}
	return t
}

// addJob embeds the children that have a transcript, and links to them from the root's steps.
func (t *trajectory) addJob(j record.Job) {
	var links []reference
	for _, plan := range j.List {
		child, id := j.Children[plan.Name], j.ID+"/"+plan.Name
		embedded := newTrajectory(t.SessionID, t.Agent.Version, child.Conversation, child.Used)
		embedded.TrajectoryID, embedded.Extra.Status = id, child.Report.Status
		for _, missing := range embedded.Extra.Missing {
			t.Extra.Missing = append(t.Extra.Missing, id+": "+missing)
		}
		if len(embedded.Steps) > 0 {
			t.Children, links = append(t.Children, embedded), append(links, reference{id})
		}
	}
	if len(links) == 0 {
		return
	}
	origin := t.firstResultNaming(j.ID)
	if origin == nil { // a person ran the job, between turns
		origin = &result{Content: j.ID + " " + string(j.Status)}
		t.add(&step{
			Source: fromSystem, Message: "A job ran outside the conversation.",
			Observation: observation{[]*result{origin}}, Extra: stepExtra{Kind: "job"},
		})
	}
	origin.Children = append(origin.Children, links...)
}

// firstResultNaming finds the call that made a job, which is the first to be told its id.
func (t *trajectory) firstResultNaming(id string) *result {
	// One job's id may extend another's, so only a whole word counts.
	between := func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, s := range t.Steps {
		for _, r := range s.Observation.Results {
			mentions := r.CallID != "" && strings.Contains(r.Content, id)
			if mentions && slices.Contains(strings.FieldsFunc(r.Content, between), id) {
				return r
			}
		}
	}
	return nil
}
