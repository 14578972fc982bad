// Package tw is how a supervisor deals with its team: the tw tool, and the
// operations and texts that the tool shares with /teamworks.
package tw

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"sync"

	"cell/internal/team"
	"cell/internal/team/job"
)

// Jobs finds, plans and describes the jobs of a team whose store could be opened.
type Jobs struct {
	Team  *team.Team
	Store *job.Store
}

// Open returns the jobs of a team.
func Open(t *team.Team) (Jobs, error) {
	store, err := t.Jobs()
	return Jobs{t, store}, err
}

// Find returns a job of this session or, failing that, of another in this directory.
func (js Jobs) Find(id string) (*job.Store, *job.Job, error) {
	j, err := js.Store.Get(id)
	if err == nil {
		return js.Store, j, nil
	}
	for _, s := range js.Team.Siblings() {
		if j, err := s.Get(id); err == nil {
			return s, j, nil
		}
	}
	return nil, nil, err
}

// Own returns a job that this session may run or change.
func (js Jobs) Own(id string) (*job.Job, error) {
	s, j, err := js.Find(id)
	if err == nil && s != js.Store {
		session := filepath.Base(filepath.Dir(s.Folder(id)))
		return nil, fmt.Errorf("%s belongs to session %s; resume that session to run or change it", id, session)
	}
	return j, err
}

// Planner checks plans against the settings as they are now.
func (js Jobs) Planner() job.Planner {
	return job.Planner{
		Workspace: js.Team.Workspace, Config: js.Team.Config(), Kinds: sync.OnceValue(js.Team.Kinds),
		Find: func(id string) (*job.Job, error) {
			_, j, err := js.Find(id)
			return j, err
		},
	}
}

// PlanFile makes a job, not yet stored, from the file at a resolved path. The
// overrides replace its fields.
func (js Jobs) PlanFile(path string, overrides job.Fields) (*job.Job, error) {
	name := js.Team.Workspace.Show(path)
	fields, err := job.ReadFile(path, name)
	if err != nil {
		return nil, err
	}
	maps.Copy(fields, overrides)
	j, err := js.Planner().Plan(fields)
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
