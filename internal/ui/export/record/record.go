// Package record gathers all that is stored about a session, for an export in
// any format: its conversation with what compaction took out of it, its jobs and
// their children, what each of them used, and the files that changed.
//
// What cannot be read does not stop an export. It is named where it would have been.
package record

import (
	"context"
	"fmt"

	"cell/internal/app"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/state/usage"
	"cell/internal/team/job"
)

// Session is a whole session, or one of its archives.
type Session struct {
	ID, Dir string
	Title   string // empty unless the person gave one
	Archive string // its name, if this is an archive
	Main    Conversation
	Jobs    []Job
	Changes undo.Changes
	Usage   Usage
	// Problems say what could not be read, other than a conversation.
	Problems []error
}

// Job is a job and those who worked on it.
type Job struct {
	*job.Job
	Children map[string]*Child // by name
	Used     usage.Record      // by its children and their reviews
}

// Child is one agent of a job.
type Child struct {
	job.Child
	Report       job.Report
	Conversation Conversation
	Used         usage.Record
}

// Gather reads the open session. It fails only if ctx ends.
func Gather(ctx context.Context, a *app.App) (Session, error) {
	open := a.Session()
	stored := open.Stored
	s := Session{ID: stored.ID, Dir: stored.Dir, Main: withArchives(stored.Messages(), stored.ArchivePath(""))}
	s.readTitle(a.Sessions)

	jobs, err := open.Team.Jobs()
	s.note("the jobs", err)
	if err == nil {
		s.Jobs = gatherJobs(jobs)
	}
	s.Changes, err = open.History.Changes(ctx)
	s.note("the changes to files", err)
	totals, err := a.Usage.Read()
	s.note("the usage totals", err)
	s.count(totals)
	return s, ctx.Err()
}

// GatherArchive reads the one archive whose name holds part. It has no jobs and no changes.
func GatherArchive(a *app.App, part string) (Session, error) {
	stored := a.Session().Stored
	name, err := stored.FindArchive(part)
	if err != nil {
		return Session{}, err
	}
	messages, err := session.Read(stored.ArchivePath(name))
	if err != nil {
		return Session{}, err
	}
	s := Session{ID: stored.ID, Dir: stored.Dir, Archive: name, Main: withArchives(messages, stored.ArchivePath(""))}
	s.readTitle(a.Sessions)
	s.countReplies()
	return s, nil
}

func (s *Session) readTitle(sessions session.Store) {
	title, err := sessions.Title(s.ID)
	s.Title = title
	s.note("the title", err)
}

func (s *Session) note(what string, err error) {
	if err != nil {
		s.Problems = append(s.Problems, fmt.Errorf("%s cannot be read: %w", what, err))
	}
}

func gatherJobs(store *job.Store) (jobs []Job) {
	for _, j := range store.All() {
		children := map[string]*Child{}
		for _, plan := range j.List {
			child := &Child{Child: plan, Report: j.Reports[plan.Name]}
			messages, err := store.Messages(j.ID, plan.Name)
			child.Conversation = withArchives(messages, store.Folder(j.ID))
			if err != nil && child.Report.Status != "" { // one that has not run has no transcript
				child.Conversation.Problem = fmt.Errorf("the transcript cannot be read: %w", err)
			}
			children[plan.Name] = child
		}
		jobs = append(jobs, Job{Job: j, Children: children})
	}
	return jobs
}
