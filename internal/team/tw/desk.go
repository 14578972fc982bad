// Package tw is how a supervisor deals with its team: the tw tool, and the
// operations and texts that the tool shares with /teamworks.
package tw

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"cell/internal/team"
	"cell/internal/team/job"
)

// Desk is a team whose store could be opened.
type Desk struct {
	*team.Team
	Store *job.Store
}

// Open returns the desk of a team.
func Open(t *team.Team) (Desk, error) {
	store, err := t.Jobs()
	return Desk{t, store}, err
}

// Find returns a job of this session or, failing that, of another in this directory.
func (d Desk) Find(id string) (*job.Store, *job.Job, error) {
	j, err := d.Store.Get(id)
	if err == nil {
		return d.Store, j, nil
	}
	for _, s := range d.Siblings() {
		if j, err := s.Get(id); err == nil {
			return s, j, nil
		}
	}
	return nil, nil, err
}

// Own returns a job that this session may run or change.
func (d Desk) Own(id string) (*job.Job, error) {
	s, j, err := d.Find(id)
	if err == nil && s != d.Store {
		session := filepath.Base(filepath.Dir(s.Folder(id)))
		return nil, fmt.Errorf("%s belongs to session %s; resume that session to run or change it", id, session)
	}
	return j, err
}

// Planner checks plans against the settings as they are now.
func (d Desk) Planner() job.Planner {
	return job.Planner{Workspace: d.Workspace, Config: d.Config(), Find: func(id string) (*job.Job, error) {
		_, j, err := d.Find(id)
		return j, err
	}}
}

// PlanFile makes a job, not yet stored, from the file at a resolved path. The
// overrides replace its fields.
func (d Desk) PlanFile(path string, overrides job.Fields) (*job.Job, error) {
	name := d.Workspace.Show(path)
	fields, err := job.ReadFile(path, name)
	if err != nil {
		return nil, err
	}
	maps.Copy(fields, overrides)
	j, err := d.Planner().Plan(fields)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return j, nil
}

// Failure returns why a job failed, or nil if it did not.
func Failure(j *job.Job) error {
	if j.Status != job.Failed {
		return nil
	}
	return errors.New(j.ID + " failed: " + j.Error)
}
