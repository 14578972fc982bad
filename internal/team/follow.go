package team

import (
	"fmt"
	"strings"

	"cell/internal/state/notice"
	"cell/internal/team/job"
)

// Working reports whether a child is running now.
func (t *Team) Working(id, name string) bool {
	_, err := t.reach(id, name)
	return err == nil
}

// Addressed reports whether a notice's address is meant for one of the children, even
// if it is mistyped. "and/or" and "src/a.go" are not: they may open a sentence.
func (t *Team) Addressed(address string) bool {
	id, name, cut := cutAddress(address)
	if cut && name != "" && strings.HasPrefix(id, "tw-") {
		return true
	}
	if t.broken != nil {
		return false
	}
	for _, j := range t.jobs.All() {
		if j.ID == id || j.Status == job.Running && j.Child(name) != nil {
			return true
		}
	}
	return false
}

// Tell is [Team.Steer] for a notice's address. It returns the child as JOB/NAME.
func (t *Team) Tell(address, words string) (child string, err error) {
	id, name, _ := cutAddress(address)
	switch {
	case name == "":
		return "", fmt.Errorf("%s is a job; name one of its children, as in %[1]s/NAME, or the session current", id)
	case len(words) > notice.MaxBody:
		return "", fmt.Errorf("the message has %d bytes, and may have %d", len(words), notice.MaxBody)
	}
	return id + "/" + name, t.Steer(id, name, words)
}

// cutAddress takes JOB/NAME, JOB:NAME, or the sender of a child's own notices.
func cutAddress(address string) (id, name string, cut bool) {
	return job.CutWorker(strings.TrimPrefix(strings.TrimSpace(address), "teamwork/"))
}
