package job

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"cell/internal/sys/store"
)

const version = 1

type file struct {
	Version int             `json:"version"`
	Jobs    map[string]*Job `json:"jobs"`
}

// Store is the jobs of one session. Only the process that holds the session may
// change them. The jobs that it returns never change: see [Store.Update].
type Store struct {
	folder string

	mu      sync.Mutex
	jobs    map[string]*Job
	changes int
	foreign []byte // the file as cell.cpp wrote it, until a copy is kept

	saving sync.Mutex
	saved  int // how many of the changes are on disk
}

// Open reads the jobs in a session's folder, and changes nothing.
func Open(folder string) (*Store, error) {
	s := &Store{folder: folder, jobs: map[string]*Job{}}
	data, err := store.ReadFile(s.path())
	if err != nil || len(data) == 0 {
		return s, err
	}
	var stored file
	err = json.Unmarshal(data, &stored)
	if err := store.CheckVersion(s.path(), stored.Version, version); err != nil {
		return nil, err
	}
	if stored.Version == 0 {
		s.foreign = data
		stored.Jobs, err = importJobs(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); mend or delete it", s.path(), err)
	}
	for id, j := range stored.Jobs {
		if j != nil {
			j.ID, s.jobs[id] = id, j
		}
	}
	return s, nil
}

func (s *Store) path() string { return filepath.Join(s.folder, "teamworks.json") }

// Folder is where a job's transcripts are.
func (s *Store) Folder(id string) string { return filepath.Join(s.folder, safe(id)) }

// Transcript is a child's file.
func (s *Store) Transcript(id, child string) string {
	return filepath.Join(s.Folder(id), safe(child)+".jsonl")
}

// View is the folder of a child's own workspace.
func (s *Store) View(id, child string) string {
	return filepath.Join(s.Folder(id), safe(child)+".view")
}

// safe keeps a name from a file that was edited by hand inside its folder.
func safe(name string) string {
	if filepath.IsLocal(name) && name == filepath.Base(name) && name != "." {
		return name
	}
	return "_"
}

// Get returns a job.
func (s *Store) Get(id string) (*Job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.get(id)
}

func (s *Store) get(id string) (*Job, error) {
	if j := s.jobs[id]; j != nil {
		return j, nil
	}
	return nil, fmt.Errorf("there is no job %.60q in this session; list the jobs to see their ids", id)
}

// All returns the jobs, oldest first.
func (s *Store) All() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.jobs), func(a, b *Job) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID))
	})
}

// Add gives a new job its id, and saves it as pending.
func (s *Store) Add(j *Job) error {
	err := s.change(func() error {
		now := time.Now().UTC()
		stem := "tw-" + now.Format(store.Stamp)
		j.ID = stem
		for n := 1; s.jobs[j.ID] != nil; n++ {
			j.ID = fmt.Sprintf("%s-%d", stem, n)
		}
		j.Status, j.CreatedAt, j.Dir, j.SessionID = Pending, now.Unix(), s.Folder(j.ID), filepath.Base(s.folder)
		s.jobs[j.ID] = j
		return nil
	})
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, j.ID)
	}
	return err
}

// Update replaces a job with a changed copy, and returns that once it is on
// disk. change may alter the copy's fields, list and maps, but not its workflow
// in place. If change or the save fails, nothing changes.
func (s *Store) Update(id string, change func(*Job) error) (*Job, error) {
	old, next, err := s.replace(id, change)
	if err != nil {
		s.putBack(old, next)
		return nil, err
	}
	return next, nil
}

// Record is [Store.Update] for what has already happened, such as a child's end.
// If the save fails the change still stands in memory, and the next save carries it.
func (s *Store) Record(id string, change func(*Job)) error {
	_, _, err := s.replace(id, func(j *Job) error {
		change(j)
		return nil
	})
	return err
}

func (s *Store) replace(id string, change func(*Job) error) (old, next *Job, err error) {
	err = s.change(func() error {
		found, err := s.get(id)
		if err != nil {
			return err
		}
		changed := *found
		changed.List, changed.Reports, changed.Owners = slices.Clone(found.List), map[string]Report{}, map[string]string{}
		changed.Changes = slices.Clone(found.Changes)
		maps.Copy(changed.Reports, found.Reports)
		maps.Copy(changed.Owners, found.Owners)
		if err := change(&changed); err != nil {
			return err
		}
		old, next = found, &changed
		s.jobs[id] = next
		return nil
	})
	return old, next, err
}

// putBack takes back a change from old to next that could not be saved.
func (s *Store) putBack(old, next *Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old != nil && s.jobs[old.ID] == next {
		s.jobs[old.ID] = old
	}
}

// Remove deletes a job that is not running, and its transcripts.
func (s *Store) Remove(id string) error {
	var removed *Job
	err := s.change(func() error {
		j, err := s.get(id)
		if err != nil {
			return err
		}
		if j.Status == Running {
			return fmt.Errorf("%s is running; stop it first", id)
		}
		removed = j
		delete(s.jobs, id)
		return nil
	})
	if err != nil {
		s.putBack(removed, nil)
		return err
	}
	return store.RemoveAll(s.Folder(id))
}

// change alters the jobs in memory, and then waits for a save that includes
// that. A hundred children that finish together share a few saves.
func (s *Store) change(alter func() error) error {
	s.mu.Lock()
	err := alter()
	s.changes++
	mine := s.changes
	s.mu.Unlock()
	if err != nil {
		return err
	}

	s.saving.Lock()
	defer s.saving.Unlock()
	if s.saved >= mine {
		return nil
	}
	s.mu.Lock()
	jobs, changes := maps.Clone(s.jobs), s.changes
	s.mu.Unlock()
	if err := s.save(jobs); err != nil {
		return fmt.Errorf("cannot save the jobs: %w", err)
	}
	s.saved = changes
	return nil
}

func (s *Store) save(jobs map[string]*Job) error {
	if s.foreign != nil {
		if err := store.WriteFile(s.path()+".bak", s.foreign); err != nil {
			return err
		}
		s.foreign = nil
	}
	data, err := json.MarshalIndent(file{version, jobs}, "", "  ")
	if err != nil {
		return err
	}
	return store.WriteFile(s.path(), data)
}
