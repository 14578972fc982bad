package team

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"cell/internal/sys/workspace"
	"cell/internal/team/job"
)

// This file keeps a job's record true when its files change while it is not
// running: by a crash, an undo, a redo or the user's own hand.

func markCrashed(ws *workspace.Workspace, j *job.Job) {
	j.Status, j.Error = job.Failed, "cell stopped while it ran; run it again to finish it"
	recoverFiles(ws, j)
}

// recoverFiles adds to the reports what unfinished children had changed at a
// crash, and drops what is gone.
func recoverFiles(ws *workspace.Workspace, j *job.Job) {
	list := func(name, file string) {
		report := j.Reports[name]
		if j.Finished(name) || slices.Contains(report.Files, file) {
			return
		}
		if report.Status != job.ChildRetrying && report.Status != job.ChildUndone {
			report.Status, report.Summary = job.ChildStopped, "" // its last text is newer
		}
		report.Files = append(slices.Clip(report.Files), file)
		j.Reports[name] = report
	}
	for _, change := range j.Changes {
		if wasMade(ws, change) {
			list(change.Child, change.File)
		}
	}
	if len(j.Changes) == 0 { // an earlier cell stored only the owners
		for path, name := range j.Owners {
			list(name, ws.Show(path))
		}
	}
	forgetGone(ws, j)
}

// wasMade tells a change that was made from one that a crash came just before.
func wasMade(ws *workspace.Workspace, change job.Change) bool {
	path := ws.Abs(ws.Dir, change.File)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return change.Before != ""
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path) // one that cannot be read counts as changed
		return digest([]byte(target)) != change.Before
	case change.Before == "" || !info.Mode().IsRegular():
		return true
	}
	content, err := os.ReadFile(path)
	return err != nil || digest(content) != change.Before
}

// forgetGone drops the files that the job created and that are no longer there.
// So no report lists one, and a later file of the same name is not the job's.
func forgetGone(ws *workspace.Workspace, j *job.Job) {
	gone := map[string]bool{}
	for path := range j.Owners {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			gone[ws.Show(path)] = true
			delete(j.Owners, path)
		}
	}
	for name, report := range j.Reports {
		report.Files = slices.DeleteFunc(slices.Clone(report.Files), func(file string) bool { return gone[file] })
		j.Reports[name] = report
	}
}

// Undone is told that the user has taken back a step of history, named as
// [Supervisor.Step] names it. The children that changed files in that step become
// unfinished, and so do those that ran after them.
func (t *Team) Undone(step int64) (err error) {
	if t.broken != nil {
		return nil
	}
	for _, before := range t.jobs.All() {
		if slices.ContainsFunc(before.Changes, func(c job.Change) bool { return c.Step == step }) {
			err = errors.Join(err, t.jobs.Record(before.ID, func(j *job.Job) {
				rewind(j, dropChanges(t.Workspace, j, step))
				forgetGone(t.Workspace, j)
				j.Undone = &job.Undone{Step: step, Job: before}
			}))
		}
	}
	return err
}

// Redone reverses [Team.Undone], for the jobs that were not run or replanned since.
func (t *Team) Redone(step int64) (err error) {
	if t.broken != nil {
		return nil
	}
	for _, j := range t.jobs.All() {
		undone := j.Undone
		if undone != nil && undone.Step == step && undone.Job != nil {
			err = errors.Join(err, t.jobs.Record(j.ID, func(j *job.Job) { *j = *undone.Job }))
		}
	}
	return err
}

// dropChanges takes a step's changes out of the record, and returns who made them.
func dropChanges(ws *workspace.Workspace, j *job.Job, step int64) (children []string) {
	all := slices.Clone(j.Changes)
	j.Changes = slices.DeleteFunc(j.Changes, func(c job.Change) bool { return c.Step == step })
	for _, undone := range all {
		if undone.Step != step {
			continue
		}
		children = append(children, undone.Child)
		path, stillChanged := ws.Abs(ws.Dir, undone.File), false
		for _, earlier := range j.Changes {
			if earlier.File != undone.File {
				continue
			}
			stillChanged = stillChanged || earlier.Child == undone.Child
			if j.Owners[path] != "" {
				j.Owners[path] = earlier.Child
			}
		}
		report := j.Reports[undone.Child]
		if !stillChanged {
			isUndone := func(file string) bool { return file == undone.File }
			report.Files = slices.DeleteFunc(slices.Clone(report.Files), isUndone)
			j.Reports[undone.Child] = report
		}
	}
	return children
}

// rewind makes these children unfinished, with all that were given their reports.
func rewind(j *job.Job, children []string) {
	reached := false // one of them comes earlier in the job
	for n, stage := range j.Stages() {
		after := reached
		for _, name := range stage.Workers {
			report, ran := j.Reports[name]
			undone := slices.Contains(children, name)
			if undone {
				reached, j.NextStage = true, min(j.NextStage, n)
			}
			if undone || ran && (after || reached && stage.Mode != job.Parallel) {
				report.Status, report.Summary = job.ChildUndone, "The user undid its work, or work that came before it."
				j.Reports[name] = report
			}
		}
	}
	j.Status, j.Stopped, j.CompletedAt, j.Retry = job.Waiting, true, 0, nil
	j.Error = "the user undid its changes; running it again reruns the children whose work was undone"
}
