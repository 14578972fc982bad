package storage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/sys/store"
)

const (
	// A clean-up for size leaves one part in headroom of the limit free, so that the next turn needs none.
	headroom = 10
	// takenOutGrace is how long what an undo took out is safe from the size limit. It may be the only copy.
	takenOutGrace = 24 * time.Hour
	// maxKeepDays is as good as for ever, and fits a time.Duration.
	maxKeepDays = 100 * 365
)

// Depth says how much a clean-up deletes.
type Depth int

// Each depth includes the one before.
const (
	OverLimits Depth = iota // what is too old, or too much
	Unneeded                // the contents that nothing refers to
	Everything              // all that no open session needs
)

// Report says what a clean-up did.
type Report struct {
	Freed, Left    int64 // bytes
	Turns, Outputs int
	Crowded        bool     // the total was over the limit
	Busy           []string // the workspaces whose undo stores a running turn protected
}

// cut says what a clean-up deletes: whatever was last used before the time for its kind.
type cut struct {
	aged     time.Time // for all of undo's data
	crowded  time.Time // for turns and outputs
	takenOut time.Time // what an undo took out later is safe from crowded
	caches   time.Time
}

func (c cut) drops(w undo.Weight) bool {
	switch {
	case w.Used.Before(c.aged):
		return true
	case w.Spared, w.TakenOut && !w.Used.Before(c.takenOut):
		return false
	case w.Cache:
		return w.Used.Before(c.caches)
	}
	return w.Used.Before(c.crowded)
}

// tighten moves the cut until what is left of total fits, as far as it can. outputs do not age, so they come apart.
func (c *cut) tighten(total, limit int64, undoData []undo.Weight, outputs []sessionData) {
	var spare []undo.Weight
	for _, w := range undoData {
		switch {
		case w.Fixed:
		case c.drops(w):
			total -= w.Bytes
		case !w.Spared && (!w.TakenOut || w.Used.Before(c.takenOut)):
			spare = append(spare, w)
		}
	}
	for _, o := range outputs {
		spare = append(spare, o.Weight)
	}
	slices.SortFunc(spare, func(a, b undo.Weight) int { return a.Used.Compare(b.Used) })
	for _, w := range spare {
		if !w.Cache && total > limit-limit/headroom {
			c.crowded = w.Used.Add(time.Nanosecond)
			total -= w.Bytes
		}
	}
	for _, w := range spare {
		if w.Cache && w.Bytes > 0 && total > limit {
			c.caches = w.Used.Add(time.Nanosecond)
			total -= w.Bytes
		}
	}
}

// Clean deletes what is past the limits, or more. It goes on after a failure, so the report holds even with an
// error. It fails with [store.ErrBusy] if another clean-up is running.
func (k Keeper) Clean(ctx context.Context, depth Depth) (report Report, err error) {
	lock, err := store.TryAcquire(filepath.Join(k.Root, "clean.lock"))
	if err != nil {
		return report, fmt.Errorf("cannot clean up now: %w", err)
	}
	defer lock.Release()
	var counted int64
	_ = k.updateTally(func(t *tally) { counted = t.Added }) // on a full disk, the clean-up matters more

	now, total := time.Now(), k.Survey().Limited()
	report.Crowded = total > k.MaxBytes
	run := cleanUp{
		Keeper: k, journals: journals{k, map[string]string{}}, thorough: report.Crowded || depth > OverLimits,
		cut: cut{aged: now.AddDate(0, 0, -min(k.KeepDays, maxKeepDays)), takenOut: now.Add(-takenOutGrace)},
	}
	run.shelves, run.oldStores, run.outputs = undo.Shelves(k.Root), k.oldStores(), k.spareOutputs()
	switch {
	case depth == Everything:
		run.cut.crowded, run.cut.takenOut, run.cut.caches = now, now, now
	case report.Crowded:
		run.cut.tighten(total, k.MaxBytes, run.weigh(ctx), run.outputs)
	}
	err = run.delete(ctx, &report)

	report.Left = k.Survey().Limited()
	report.Freed = max(total-report.Left, 0)
	if ctx.Err() != nil {
		return report, err
	}
	next := now.Add(cleanInterval)
	if report.Left > k.MaxBytes {
		next = now.Add(retryInterval)
	}
	return report, errors.Join(err, k.updateTally(func(t *tally) {
		t.Measured, t.Added, t.Next, t.Limits = report.Left, max(t.Added-counted, 0), next, k.Limits
	}))
}

// cleanUp is one run of [Keeper.Clean].
type cleanUp struct {
	Keeper
	journals journals
	cut      cut
	thorough bool

	shelves   []*undo.Shelf
	oldStores []sessionData
	outputs   []sessionData
}

func (c *cleanUp) cleaning(shelf *undo.Shelf) undo.Cleaning {
	return undo.Cleaning{
		Journals: func() ([]string, error) { return c.journals.of(shelf) },
		Own:      c.journalOf(c.Session), Drop: c.cut.drops, Thorough: c.thorough,
	}
}

// weigh lists all of undo's data. It includes that of busy shelves, which a later clean-up will get to, so that
// newer turns elsewhere do not go in its place.
func (c *cleanUp) weigh(ctx context.Context) (all []undo.Weight) {
	for _, shelf := range c.shelves {
		weights, _ := shelf.Weigh(ctx, c.cleaning(shelf)) // cleaning it meets the same error
		all = append(all, weights...)
	}
	for _, old := range c.oldStores {
		all = append(all, old.Weight)
	}
	return all
}

// delete starts with what needs no room on the disk.
func (c *cleanUp) delete(ctx context.Context, report *Report) (err error) {
	if ctx.Err() != nil {
		return ctx.Err() // the weighing may be incomplete
	}
	report.Outputs, err = c.removeOutputs(c.outputs, c.cut.crowded)
	directories, _ := c.sessions().Directories() // any shelf will do, though the right one is shared
	for _, old := range c.oldStores {
		if c.cut.drops(old.Weight) && !c.openElsewhere(old.session) {
			turns, failure := undo.ExpireVersion1(old.path, directories[session.KeyOf(old.session)])
			report.Turns += turns
			err = errors.Join(err, failure)
		}
	}
	for _, shelf := range c.shelves {
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		turns, failure := shelf.Clean(c.cleaning(shelf))
		report.Turns += turns
		if errors.Is(failure, store.ErrBusy) {
			report.Busy = append(report.Busy, shelf.Workspace())
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("the undo store of %s: %w", shelf.Workspace(), failure))
		}
	}
	return err
}
