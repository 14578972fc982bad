package job

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

// NoChild is the error for a name that is not in the job.
func (j *Job) NoChild(name string) error {
	var names []string
	for _, c := range j.List {
		names = append(names, c.Name)
	}
	return fmt.Errorf("%s has no worker %.70q; it has: %s", j.ID, name, text.Excerpt(strings.Join(names, ", "), 300))
}

// Changeable says why a job can be neither changed nor started, if that is so.
func (j *Job) Changeable() error {
	switch j.Status {
	case Running:
		return fmt.Errorf("%s is already running; wait for it, or stop it", j.ID)
	case Completed:
		return fmt.Errorf("%s is completed; reuse its workers in a new job", j.ID)
	default:
		return nil
	}
}

func (w *Workflow) clone() *Workflow {
	stages := slices.Clone(w.Stages)
	for i := range stages {
		stages[i].Workers = slices.Clone(stages[i].Workers)
	}
	return &Workflow{w.Name, stages}
}

// Replan gives an unfinished job a new plan. Children that it leaves unchanged
// keep their reports, and the job goes on from the first stage that differs.
func (s *Store) Replan(id string, plan *Job) (*Job, error) {
	var changed []string
	j, err := s.Update(id, func(j *Job) error {
		if err := j.Changeable(); err != nil {
			return err
		}
		for _, c := range j.List {
			if !sameWork(c, plan.Child(c.Name)) {
				changed = append(changed, c.Name)
				delete(j.Reports, c.Name)
			}
		}
		before, after, kept := j.Stages(), plan.Stages(), 0
		for kept < min(j.NextStage, len(before), len(after)) && before[kept].Check == after[kept].Check &&
			!slices.ContainsFunc(after[kept].Workers, func(name string) bool { return !j.Finished(name) }) &&
			slices.Equal(before[kept].Workers, after[kept].Workers) {
			kept++
		}
		if kept != j.NextStage || kept >= min(len(before), len(after)) || before[kept].Check != after[kept].Check {
			j.Retry = nil
		}
		j.WorkType, j.Settings, j.List, j.Workflow, j.NextStage = plan.WorkType, plan.Settings, plan.List, plan.Workflow, kept
		j.disown()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return j, s.setAside(id, changed...)
}

func sameWork(old Child, c *Child) bool {
	if c == nil {
		return false
	}
	old.Stage, old.StageName = c.Stage, c.StageName
	return reflect.DeepEqual(old, *c)
}

// disown follows a change of plan. It frees the files of children that have left
// the job, and keeps a redo from bringing the old plan back.
func (j *Job) disown() {
	maps.DeleteFunc(j.Owners, func(_, child string) bool { return j.Child(child) == nil })
	j.Changes = slices.DeleteFunc(j.Changes, func(c Change) bool { return j.Child(c.Child) == nil })
	j.Undone = nil
}

// setAside keeps the transcripts of tasks that are gone, where the next child of
// the same name will not take them for its own.
func (s *Store) setAside(id string, children ...string) (err error) {
	for _, child := range children {
		stem := strings.TrimSuffix(s.Transcript(id, child), ".jsonl")
		for _, ext := range []string{".jsonl", ".json", ".view"} {
			failure := store.Rename(stem+ext, store.FreePath(stem+".replaced", ext))
			if !errors.Is(failure, os.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// RemoveChild takes a child out of a job that is not running. A stage that it
// leaves empty stays, for its check and its pause.
func (s *Store) RemoveChild(id, name string) error {
	_, err := s.Update(id, func(j *Job) error {
		if j.Status == Running {
			return j.Changeable()
		}
		if j.Child(name) == nil {
			return j.NoChild(name)
		}
		i := slices.IndexFunc(j.List, func(c Child) bool { return c.Reuse == name && !j.Finished(c.Name) })
		if i >= 0 {
			return fmt.Errorf("%s reuses %s; remove that first", j.List[i].Name, name)
		}
		j.List = slices.DeleteFunc(j.List, func(c Child) bool { return c.Name == name })
		if j.Workflow != nil {
			j.Workflow = j.Workflow.clone()
			for i, stage := range j.Workflow.Stages {
				j.Workflow.Stages[i].Workers = slices.DeleteFunc(stage.Workers, func(w string) bool { return w == name })
			}
		}
		delete(j.Reports, name)
		j.disown()
		return nil
	})
	if err != nil {
		return err
	}
	return s.setAside(id, name)
}
