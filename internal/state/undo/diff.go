package undo

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"cell/internal/chat"
)

// Diff returns what the session has changed and not undone, as a unified diff.
func (s *Store) Diff() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return "", err
	}
	var all []change
	for _, r := range s.done {
		all = append(all, r.Changes...)
	}
	var out strings.Builder
	for _, c := range net(all) {
		if err := s.diff(&out, c); err != nil {
			return "", fmt.Errorf("%s: %w", s.Workspace.Show(c.path()), err)
		}
	}
	return out.String(), nil
}

func (s *Store) diff(out *strings.Builder, c change) error {
	shown := s.Workspace.Show(c.path())
	if !c.covered() {
		fmt.Fprintf(out, "%s changed, and there is no copy to compare\n", shown)
		return nil
	}
	if c.Before.Kind == c.After.Kind && c.Before.Mode != c.After.Mode {
		fmt.Fprintf(out, "mode of %s: %v to %v\n", shown, c.Before.Mode, c.After.Mode)
	}
	if c.Before.Sum == c.After.Sum {
		return nil
	}
	before, err1 := s.packs.read(c.Before.blob)
	after, err2 := s.packs.read(c.After.blob)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	fmt.Fprintf(out, "--- %s\n+++ %s\n", label("a/"+shown, c.Before), label("b/"+shown, c.After))
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		fmt.Fprintf(out, "binary: %d bytes to %d\n", len(before), len(after))
	} else {
		out.WriteString((&chat.Change{Old: before, New: after}).Diff())
	}
	return nil
}

func label(path string, st state) string {
	switch st.Kind {
	case file:
		return path
	case link:
		return path + "\t(link)"
	}
	return "/dev/null"
}
