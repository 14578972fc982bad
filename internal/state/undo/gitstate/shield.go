package gitstate

import (
	"crypto/rand"
	"path"
	"strings"
	"time"
)

const (
	shieldPrefix = "cell-undo-objects-"
	shieldLife   = 24 * time.Hour // after which one that a killed process left is removed
)

// Shield guards against a command that drops something and prunes it in one go, as `git stash drop && git gc
// --prune=now` does, so that [Repo.Since] comes too late to copy it. If the command's text suggests that, Shield
// makes hard links to the repository's objects, which Since uses and removes. Call it before storing s.
func (r *Repo) Shield(s *Snapshot, command string) error {
	if s == nil || !mayPrune(command) {
		return nil
	}
	l, err := locate(r.root)
	if l == nil {
		return err
	}
	defer l.close()
	entries, _ := l.shared.list(".")
	for _, entry := range entries {
		if time.Since(time.Unix(0, stampOf(l.shared.path(entry.Name())).modified)) > shieldLife {
			l.dropShield(entry.Name())
		}
	}
	objects, err := l.shared.files("objects")
	if err != nil {
		return err
	}
	s.Shield = shieldPrefix + rand.Text()
	made := ""
	for _, name := range objects {
		link := s.Shield + strings.TrimPrefix(name, "objects")
		if strings.HasPrefix(name, "objects/info/") {
			continue
		}
		if dir := path.Dir(link); dir != made {
			made, err = dir, l.shared.MkdirAll(dir, 0o777)
		}
		if err == nil {
			err = unlessAbsent(l.shared.Link(name, link))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func mayPrune(command string) bool {
	if !strings.Contains(command, "git") {
		return false
	}
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') }) {
		switch word {
		case "gc", "prune", "repack", "maintenance", "filter-repo", "git-filter-repo":
			return true
		}
	}
	return false
}

func (l *layout) dropShield(name string) {
	if strings.HasPrefix(name, shieldPrefix) {
		_ = l.shared.RemoveAll(name) // the next Shield tries again
	}
}
