package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// Read returns the messages of a transcript or an archive, without changing it.
func Read(path string) ([]*chat.Message, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	loaded, err := load(path, mediaBeside(path))
	return loaded.messages, err
}

// Save writes messages as a transcript's file, whole or not at all.
func Save(path string, messages []*chat.Message) error {
	if err := mediaBeside(path).save(messages); err != nil {
		return err
	}
	lines, err := encode(messages, true)
	if err != nil {
		return err
	}
	return store.WriteFile(path, lines)
}

// Replace rewrites the transcript, whole or not at all. The messages keep their
// turns and times.
func (t *Transcript) Replace(messages []*chat.Message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := errors.Join(t.close(), t.keepOriginal()); err != nil {
		return err
	}
	if err := Save(t.path, messages); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	t.reset(slices.Clip(messages))
	return nil
}

// Archive copies the file byte for byte, damaged lines too, and returns the
// copy's name. A session's archives are saved/msg-<UTC>.jsonl; another
// transcript's lie beside it as <name>.compact-<UTC>.jsonl.
func (t *Transcript) Archive() (name string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	prefix := strings.TrimSuffix(t.path, ".jsonl") + ".compact-"
	if t.archives != "" {
		prefix = filepath.Join(t.archives, "msg-")
	}
	path := store.FreePath(prefix+time.Now().UTC().Format(store.Stamp), ".jsonl")
	data, err := os.ReadFile(t.path)
	if err == nil {
		err = store.WriteFile(path, data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot archive the conversation: %w", err)
	}
	return filepath.Base(path), nil
}

const savedFolder = "saved"

// ArchivePath returns the file of one of the session's archives.
func (s *Session) ArchivePath(name string) string { return filepath.Join(s.archives, name) }

// ArchiveTextPath returns the file that has a compacted archive as plain text, for the model to read.
func (s *Session) ArchiveTextPath(name string) string {
	return s.ArchivePath(strings.TrimSuffix(name, ".jsonl") + ".txt")
}

// RemoveArchive deletes an archive, and its text if it has one.
func (s *Session) RemoveArchive(name string) error {
	return errors.Join(os.RemoveAll(s.ArchiveTextPath(name)), os.Remove(s.ArchivePath(name)))
}

// Archives lists the session's archives by name, oldest first.
func (s *Session) Archives() (names []string) {
	entries, _ := os.ReadDir(s.archives)
	for _, e := range entries {
		if stem, ok := strings.CutSuffix(e.Name(), ".jsonl"); ok && strings.HasPrefix(stem, "msg-") {
			names = append(names, stem)
		}
	}
	slices.Sort(names) // without the extension, or "-1" would come first
	for i := range names {
		names[i] += ".jsonl"
	}
	return names
}

// FindArchive returns the one archive whose name holds part.
func (s *Session) FindArchive(part string) (string, error) {
	names := slices.DeleteFunc(s.Archives(), func(name string) bool { return !strings.Contains(name, part) })
	switch {
	case len(names) == 0:
		return "", fmt.Errorf("no archive's name has %q in it; /saved lists them", part)
	case len(names) > 1 && names[0] != part+".jsonl":
		return "", fmt.Errorf("%q fits %d archives: %s", part, len(names), strings.Join(names, ", "))
	}
	return names[0], nil
}
