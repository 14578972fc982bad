package session

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

const interruptionVersion = 1

type interruption struct {
	Version int    `json:"version"`
	Reason  string `json:"reason"`
}

func (s *Session) interruptionPath() string { return filepath.Join(s.Folder, "interrupt.json") }

// Interruption says why the last turn is unfinished, and is "" if it is not.
func (s *Session) Interruption() string {
	var stored interruption
	data, _ := os.ReadFile(s.interruptionPath())
	if json.Unmarshal(data, &stored) == nil && stored.Reason != "" {
		return stored.Reason
	}
	// A crash records nothing, but leaves the model with something to answer.
	const crash = "the turn stopped before its answer"
	noted := false
	for _, m := range slices.Backward(s.Messages()) {
		switch {
		case m.Typed(), m.Role == chat.Tool, m.Partial, m.Kind == chat.KindSummary && noted:
			return crash
		case m.Role == chat.Assistant:
			return ""
		}
		noted = m.Ref == chat.CarryOn
	}
	return ""
}

// SetInterruption records why a turn stopped, for as long as it can be continued.
func (s *Session) SetInterruption(reason string) error {
	data, err := json.Marshal(interruption{interruptionVersion, reason})
	if err != nil {
		return err
	}
	return store.WriteFile(s.interruptionPath(), data)
}

// ClearInterruption forgets it.
func (s *Session) ClearInterruption() error {
	if err := os.Remove(s.interruptionPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
