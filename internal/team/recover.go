package team

import (
	"errors"
	"slices"

	"cell/internal/sys/workspace"
	"cell/internal/team/job"
	"cell/internal/team/view"
)

// recoverMerges takes back any merge of a job that a crash cut short, along with its claim.
func recoverMerges(t *Team, j *job.Job) (all error) {
	for _, c := range j.List {
		if c.Workspace != job.Own {
			continue
		}
		found, err := view.Recover(t.jobs.View(j.ID, c.Name), t.Workspace, t.Environ)
		if found.Unmerged && slices.ContainsFunc(j.Changes, func(k job.Change) bool { return k.Child == c.Name }) {
			err = t.jobs.Record(j.ID, func(j *job.Job) { dropClaim(t.Workspace, j, c.Name, found.Left) })
		}
		all = errors.Join(all, err, view.LeftError(t.Workspace, found.Left))
	}
	return all
}

// dropClaim forgets the files of a merge that was not made, apart from those that are left
// of it. So a file that the user edits or creates after the crash is not taken for the child's.
func dropClaim(ws *workspace.Workspace, j *job.Job, child string, left []string) {
	var kept []job.Change
	latest := map[string]string{} // by file, the last child that did change it
	for _, change := range j.Changes {
		path := ws.Abs(ws.Dir, change.File)
		switch {
		case change.Child != child, slices.Contains(j.Reports[child].Files, change.File), slices.Contains(left, path):
			kept, latest[change.File] = append(kept, change), change.Child
		case j.Owners[path] == child && latest[change.File] != "":
			j.Owners[path] = latest[change.File]
		case j.Owners[path] == child:
			delete(j.Owners, path)
		}
	}
	j.Changes = kept
}
