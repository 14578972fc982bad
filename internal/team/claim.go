package team

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"cell/internal/chat"
	"cell/internal/team/job"
)

// claim is what one call adds to its job's record, before it changes any file.
type claim struct {
	child   *child
	taken   map[string]lease // by path, the lease as it was
	changes []job.Change
}

// claim saves what the child is about to change, and leases it the files that
// become its own by that. If the change then fails, the caller withdraws the claim.
func (c *child) claim(changes []*chat.Change, becomesOwn func(*chat.Change) bool) (*claim, error) {
	cl := &claim{child: c, taken: map[string]lease{}}
	known, step := c.run.latest().Changes, c.run.Supervisor.Step()
	for _, change := range changes {
		if becomesOwn(change) {
			if err := cl.lease(change.Path); err != nil {
				cl.withdraw()
				return nil, err
			}
		}
		file := c.run.Workspace.Show(change.Path)
		same := func(k job.Change) bool { return k.Child == c.Name && k.File == file && k.Step == step }
		if slices.ContainsFunc(known, same) {
			continue
		}
		noted := job.Change{Child: c.Name, File: file, Step: step}
		if !change.Create {
			noted.Before = digest(change.Old)
		}
		cl.changes = append(cl.changes, noted)
	}
	if len(cl.taken)+len(cl.changes) == 0 {
		return cl, nil
	}
	err := c.run.update(func(j *job.Job) {
		for path := range cl.taken {
			j.Owners[path] = c.Name
		}
		j.Changes = append(j.Changes, cl.changes...)
	})
	if err != nil {
		cl.withdraw()
		return nil, err
	}
	return cl, nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (cl *claim) lease(path string) error {
	c := cl.child
	before, err := c.run.Leases.take(c, path)
	if err == nil && before.child != c.Name {
		cl.taken[path] = before
	}
	return err
}

// withdraw gives the files back to their earlier owners.
func (cl *claim) withdraw() {
	if len(cl.taken)+len(cl.changes) == 0 {
		return
	}
	r := cl.child.run
	_ = r.update(func(j *job.Job) { // if this fails, the next save carries it
		for path, before := range cl.taken {
			j.Owners[path] = before.child
			if before.run == nil {
				delete(j.Owners, path)
			}
		}
		j.Changes = slices.DeleteFunc(j.Changes, func(c job.Change) bool { return slices.Contains(cl.changes, c) })
	})
	for path, before := range cl.taken {
		r.Leases.giveBack(path, before)
	}
}
