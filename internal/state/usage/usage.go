// Package usage keeps usages.json: requests, characters, tokens and cost, by
// session and by model.
//
// A [Ledger] counts in memory, and once a turn adds its counts to the file,
// which every cell process shares. Only the records that changed are decoded,
// so a long history stays cheap and fields from other programs survive.
package usage

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// Record is what one session, or one model, has used.
type Record struct {
	Requests    int
	Messages    int
	InputChars  int
	OutputChars int
	chat.Usage
	Misses Misses

	// Model is the one that a session used last. [Ledger.Add] sets it.
	Model string
	// Parent is the session that a child agent worked for, and is pruned with.
	Parent string
}

// Add counts other into r.
func (r *Record) Add(other Record) {
	r.Requests += other.Requests
	r.Messages += other.Messages
	r.InputChars += other.InputChars
	r.OutputChars += other.OutputChars
	r.Usage.Add(other.Usage)
	r.Misses.Add(other.Misses)
	r.Model = cmp.Or(other.Model, r.Model)
	r.Parent = cmp.Or(other.Parent, r.Parent)
}

// Totals is everything that was used. Its maps are never nil.
type Totals struct {
	Sessions map[string]Record // by session id; a child agent's is <job>-<worker>
	Models   map[string]Record // by provider:model
}

func newTotals() Totals {
	return Totals{Sessions: map[string]Record{}, Models: map[string]Record{}}
}

// Session returns what a session used, its child agents included.
func (t Totals) Session(id string) Record {
	var sum Record
	for _, r := range t.Sessions {
		if r.Parent == id {
			sum.Add(r)
		}
	}
	sum.Add(t.Sessions[id])
	sum.Parent = t.Sessions[id].Parent
	return sum
}

func (t Totals) add(other Totals) {
	for key, r := range other.Sessions {
		count(t.Sessions, key, r)
	}
	for key, r := range other.Models {
		count(t.Models, key, r)
	}
}

func count(records map[string]Record, key string, r Record) {
	sum := records[key]
	sum.Add(r)
	records[key] = sum
}

// Ledger counts usage. It is safe for goroutines.
type Ledger struct {
	path string
	// flushing is held while counts are neither pending nor in the file. Add
	// does not take it, and so never waits for the disk.
	flushing sync.Mutex

	mu      sync.Mutex
	pending Totals
}

// NewLedger returns the ledger of a data root. It touches no file.
func NewLedger(root string) *Ledger {
	return &Ledger{path: filepath.Join(root, "usages.json"), pending: newTotals()}
}

// Add counts r, in memory, for a session and a model named provider:model.
func (l *Ledger) Add(session, model string, r Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r.Model = model
	count(l.pending.Sessions, session, r)
	r.Model, r.Parent = "", ""
	count(l.pending.Models, model, r)
}

// Flush adds the new counts to the file. If it fails, they wait for the next.
func (l *Ledger) Flush() error {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	batch := l.pending
	l.pending = newTotals()
	l.mu.Unlock()
	if len(batch.Sessions) == 0 {
		return nil
	}

	err := l.save(batch)
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		batch.add(l.pending)
		l.pending = batch
	}
	return err
}

// save adds batch to the file. It avoids [store.Update], which needs a second copy of
// the file in memory.
func (l *Ledger) save(batch Totals) error {
	lock, err := store.Acquire(l.path + ".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	data, err := store.ReadFile(l.path)
	if err != nil {
		return err
	}
	f, err := parseFor(l.path, data, slices.Collect(maps.Keys(batch.Sessions)))
	if err != nil {
		return err
	}
	f.sessions.add(batch.Sessions)
	f.models.add(batch.Models)
	return store.WriteFile(l.path, f.encode())
}

// Read returns the file's totals, plus the counts not yet flushed.
func (l *Ledger) Read() (Totals, error) {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	data, err := store.ReadFile(l.path)
	if err != nil {
		return newTotals(), err
	}
	f, err := parse(l.path, data)
	if err != nil {
		return newTotals(), err
	}
	totals := Totals{Sessions: f.sessions.records(), Models: f.models.records()}
	l.mu.Lock()
	defer l.mu.Unlock()
	totals.add(l.pending)
	return totals, nil
}

// Prune drops from the file the sessions that keep rejects, and their child
// agents. The totals by model stay.
func (l *Ledger) Prune(keep func(session string) bool) error {
	return store.Update(l.path, func(old []byte) ([]byte, error) {
		f, err := parse(l.path, old)
		if err != nil {
			return nil, err
		}
		before := len(f.sessions)
		f.sessions = slices.DeleteFunc(f.sessions, func(m member) bool { return !keep(m.owner()) })
		if len(f.sessions) == before {
			return old, nil
		}
		return f.encode(), nil
	})
}
