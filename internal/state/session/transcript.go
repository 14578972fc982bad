package session

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// Transcript is one agent's messages, in memory and in a file that only grows.
// It is safe for concurrent use; keeping other processes out is the caller's job.
type Transcript struct {
	// Warnings say what loading had to skip.
	Warnings []string

	path     string
	media    mediaStore
	archives string // the folder for its archives; if empty, they go beside the file

	mu       sync.Mutex
	messages []*chat.Message
	history  *chat.History
	turn     int
	file     *store.Appender
	foreign  bool // another program wrote the whole file, and it has no copy yet
}

// OpenTranscript loads the file at path, which need not exist, to add to it.
func OpenTranscript(path string) (*Transcript, error) {
	t := &Transcript{path: path, media: mediaBeside(path), file: store.NewAppender(path)}
	loaded, err := load(path, t.media)
	if err != nil {
		return nil, err
	}
	t.Warnings = loaded.warnings
	t.foreign = len(loaded.messages) > 0 && !loaded.own

	messages, missingResults := repair(loaded.messages)
	t.reset(messages)
	if err := t.Append(missingResults...); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Transcript) reset(messages []*chat.Message) {
	t.messages, t.history = messages, chat.NewHistory(messages)
	t.turn = 0
	for _, m := range messages {
		t.turn = max(t.turn, m.Turn)
	}
}

func (t *Transcript) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// Messages returns everything in the transcript.
func (t *Transcript) Messages() []*chat.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.messages)
}

// Turn returns the number of the latest turn, counted from 1.
func (t *Transcript) Turn() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.turn
}

// History returns what a model is sent.
func (t *Transcript) History() []*chat.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.history.Messages()
}

// Append stamps the messages with their turn and time, and writes all of them
// or none. From then on they must not change.
func (t *Transcript) Append(messages ...*chat.Message) error {
	if len(messages) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()

	turn, now := t.turn, time.Now().UTC().Truncate(time.Millisecond)
	for _, m := range messages {
		if m.Kind == chat.KindTyped {
			turn++
		}
		m.Turn, m.Time = turn, now
	}
	if err := t.write(messages); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	t.turn = turn
	t.messages = append(t.messages, messages...)
	for _, m := range messages {
		t.history.Add(m)
	}
	return nil
}

func (t *Transcript) write(messages []*chat.Message) error {
	if err := t.keepOriginal(); err != nil {
		return err
	}
	if err := t.media.save(messages); err != nil {
		return err
	}
	size, err := t.file.Size()
	if err != nil {
		return err
	}
	lines, err := encode(messages, size == 0)
	if err != nil {
		return err
	}
	return t.file.Append(lines)
}

// Sync makes what was appended survive a loss of power.
func (t *Transcript) Sync() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sync()
}

func (t *Transcript) sync() error {
	if err := t.file.Sync(); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	return nil
}

// Close syncs the file and lets go of it. A later append opens it again.
func (t *Transcript) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.close()
}

func (t *Transcript) close() error {
	return errors.Join(t.sync(), t.file.Close())
}
