package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"cell/internal/sys/store"
)

// ErrBusy says that another cell is writing the session.
var ErrBusy = errors.New("is open in another cell")

// Session is one conversation, locked for this process to write.
type Session struct {
	*Transcript
	ID     string
	Dir    string // the working directory
	Folder string

	store Store
	lock  *store.Lock
}

// Create starts a session in a resolved directory.
func (s Store) Create(dir string) (*Session, error) {
	return s.open(newID(dir), dir)
}

// Open resumes a session. here is the current directory, which is used if the
// session's own is gone.
func (s Store) Open(id, here string) (*Session, error) {
	if KeyOf(id) == Key(here) {
		return s.open(id, here)
	}
	index, err := s.Directories()
	if err != nil {
		return nil, err
	}
	dir := index[KeyOf(id)]
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		// The project has moved, or came from another machine: the conversation
		// must still open.
		session, err := s.open(id, here)
		if err == nil {
			session.warn("the session's directory %q is gone; working in %s", dir, here)
		}
		return session, err
	}
	return s.open(id, dir)
}

func (s Store) open(id, dir string) (*Session, error) {
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	transcript, err := OpenTranscript(s.transcriptPath(id))
	if err != nil {
		lock.Release()
		return nil, err
	}
	transcript.archives = filepath.Join(s.Folder(id), savedFolder)
	if err := s.register(dir); err != nil {
		transcript.warn("%v", err)
	}
	return &Session{Transcript: transcript, ID: id, Dir: dir, Folder: s.Folder(id), store: s, lock: lock}, nil
}

func (s Store) lockPath(id string) string { return filepath.Join(s.Folder(id), "lock") }

func (s Store) lock(id string) (*store.Lock, error) {
	// Long enough to outlast another process that is only asking whether it is busy.
	lock, err := store.AcquireWithin(s.lockPath(id), 100*time.Millisecond)
	if errors.Is(err, store.ErrBusy) {
		return nil, fmt.Errorf("session %s %w", id, ErrBusy)
	}
	return lock, err
}

// Running reports whether some cell has the session open.
func (s Store) Running(id string) bool { return store.Held(s.lockPath(id)) }

// Remove deletes a session that no cell has open.
func (s Store) Remove(id string) error {
	lock, err := s.lock(id)
	if err != nil {
		return err
	}
	last, _ := os.ReadFile(s.lastFile(KeyOf(id)))
	if string(last) == id {
		_ = os.Remove(s.lastFile(KeyOf(id))) // Latest does without it
	}
	err = os.RemoveAll(s.transcriptPath(id))
	lock.Release() // Windows cannot delete it while it is held
	return errors.Join(err, store.RemoveAll(s.Folder(id)))
}

// Fork starts a session with a copy of this one's conversation, and of the named
// folders beside it.
func (s *Session) Fork(folders ...string) (*Session, error) {
	fork, err := s.store.Create(s.Dir)
	if err != nil || len(s.Messages()) == 0 {
		return fork, err
	}
	for _, name := range folders {
		err = errors.Join(err, store.CopyFolder(filepath.Join(fork.Folder, name), filepath.Join(s.Folder, name)))
	}
	if err == nil {
		err = fork.Replace(s.Messages())
	}
	if err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	if err := fork.titleAfter(s); err != nil {
		fork.Warnings = append(fork.Warnings, "the copy has no title: "+err.Error())
	}
	return fork, nil
}

// Output is the folder for output that is too long for a result.
func (s *Session) Output() string { return filepath.Join(s.Folder, "output") }

// MarkUsed makes this the session that --continue resumes.
func (s *Session) MarkUsed() {
	// The file is overwritten and then cut to length, since emptying it first would make
	// ext4 flush it on close.
	file, err := os.OpenFile(s.store.lastFile(KeyOf(s.ID)), os.O_WRONLY|os.O_CREATE, store.FileMode)
	if err != nil {
		return // Latest does without it
	}
	defer file.Close()
	if n, err := file.WriteString(s.ID); err == nil {
		_ = file.Truncate(int64(n))
	}
}

// Close syncs and unlocks the session. One that never held anything leaves
// nothing behind.
func (s *Session) Close() error {
	err := s.Transcript.Close()
	entries, _ := os.ReadDir(s.Folder)
	s.lock.Release()
	if len(entries) == 1 { // only the lock
		_ = os.Remove(s.store.lockPath(s.ID))
		_ = os.Remove(s.Folder)
	}
	return err
}

// TranscriptPath returns the file that holds the conversation.
func (s *Session) TranscriptPath() string { return s.store.transcriptPath(s.ID) }
