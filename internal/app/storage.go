package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"cell/internal/state/storage"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

// Storage counts what a session stores, and cleans up the data folder when that is due.
type Storage struct {
	session *Session
	opened  time.Time

	countedUndo, countedOutput atomic.Int64 // the bytes that are in the tally already
}

func openStorage(s *Session) *Storage {
	// A file's time comes from a coarser clock, and may be a little earlier than the moment of writing.
	return &Storage{session: s, opened: time.Now().Add(-50 * time.Millisecond)}
}

// Keeper returns the means to measure and clean the data folder, under the settings in force.
func (st *Storage) Keeper() storage.Keeper {
	s := st.session
	cfg := s.app.Config()
	lastTurn, _, _ := s.History.turns.last()
	return storage.Keeper{
		Root: s.app.Root, Session: s.ID,
		Limits: storage.Limits{KeepDays: cfg.UndoKeepDays, MaxBytes: int64(cfg.StorageMaxMiB) << 20},
		NeedsOutput: func(path string, written time.Time) bool {
			// A team's children have background commands of their own.
			return written.UnixMilli() >= lastTurn.Began || s.Main.shell.Writing(path) || len(s.Team.Running()) > 0
		},
	}
}

// settle tallies what the session has stored since the last call, and then cleans up if that is due.
func (st *Storage) settle(ctx context.Context) {
	s := st.session
	undoBytes, outputBytes := s.History.store.Added(), st.outputBytes()
	added := undoBytes - st.countedUndo.Swap(undoBytes) + max(outputBytes-st.countedOutput.Swap(outputBytes), 0)
	if added <= 0 {
		return
	}
	keeper := st.Keeper()
	due, err := keeper.Count(added)
	if err != nil {
		s.app.Log.Warnf("sess", "storage tally: %v", err)
	}
	if !due {
		return
	}
	report, err := keeper.Clean(ctx, storage.OverLimits)
	st.countedOutput.Store(st.outputBytes())
	if errors.Is(err, store.ErrBusy) || ctx.Err() != nil {
		return // another cell is at it, or it stays due
	}
	s.app.Log.Infof("sess", "clean-up freed=%d left=%d turns=%d outputs=%d busy=%d",
		report.Freed, report.Left, report.Turns, report.Outputs, len(report.Busy))
	switch {
	case err != nil:
		s.app.warnOnce("the clean-up of old undo data and outputs failed: " + err.Error())
	case report.Crowded && report.Turns+report.Outputs > 0:
		s.app.Warn(fmt.Sprintf("storage_max_mib was reached, so the oldest data went (%s of undo, %s); see /storage",
			text.Count(report.Turns, "turn"), text.Count(report.Outputs, "saved output")))
	case report.Left > keeper.MaxBytes:
		s.app.warnOnce("storage_max_mib is exceeded by what open sessions and the last turn need; see /storage")
	}
}

// outputBytes returns the size of the outputs that the session has saved since it was opened.
func (st *Storage) outputBytes() (total int64) {
	entries, _ := os.ReadDir(st.session.Stored.Output()) // most sessions have none
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && info.ModTime().After(st.opened) {
			total += info.Size()
		}
	}
	return total
}
