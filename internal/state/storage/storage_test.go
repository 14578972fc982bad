package storage

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cell/internal/safety/gate/script"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

const day = 24 * time.Hour

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKeeper(t *testing.T) Keeper {
	t.Parallel()
	root, err := workspace.Real(t.TempDir())
	must(t, err)
	return Keeper{Root: root, Limits: Limits{KeepDays: 30, MaxBytes: 1 << 20}}
}

func clean(t *testing.T, k Keeper, depth Depth) Report {
	t.Helper()
	report, err := k.Clean(t.Context(), depth)
	must(t, err)
	return report
}

type noMessages struct{}

func (noMessages) TakeBack(undo.Turn, string) error { return nil }
func (noMessages) PutBack(undo.Turn, string) error  { return nil }

// project is a session in a workspace of its own, whose turns replace one file.
type project struct {
	*undo.Store
	t      *testing.T
	stored *session.Session
	turns  []undo.Turn
	noise  *rand.ChaCha8
}

func newProject(t *testing.T, k Keeper) *project {
	dir, err := workspace.Real(t.TempDir())
	must(t, err)
	ws, err := workspace.New(workspace.Options{Dir: dir, Home: t.TempDir(), DataRoot: k.Root})
	must(t, err)
	stored, err := k.sessions().Create(dir)
	must(t, err)
	t.Cleanup(func() { _ = stored.Close() })
	p := &project{t: t, stored: stored, noise: rand.NewChaCha8([32]byte{})}
	p.Store = undo.New(undo.Options{
		Dir: k.undoFolder(stored.ID), Workspace: ws, Conversation: noMessages{},
		Warn: func(text string) { t.Log(text) },
	})
	return p
}

func (p *project) file() string { return filepath.Join(p.Workspace.Root, "data") }

func (p *project) content() string {
	data, _ := os.ReadFile(p.file())
	return string(data)
}

// turn makes a turn of some age, which leaves that many KiB in the file and then calls also. It returns them.
func (p *project) turn(age time.Duration, kib int, also ...func()) string {
	turn := undo.Turn{Number: len(p.turns) + 1, Began: time.Now().Add(-age).UnixMilli()}
	p.turns = append(p.turns, turn)
	data := make([]byte, kib<<10)
	_, _ = p.noise.Read(data)
	must(p.t, p.Command(p.t.Context(), turn, "", script.Files{}, func() {
		must(p.t, os.WriteFile(p.file(), data, 0o600))
		for _, do := range also {
			do()
		}
	}))
	return string(data)
}

func (p *project) undo() (undo.Report, error) {
	turn := p.turns[len(p.turns)-1]
	p.turns = p.turns[:len(p.turns)-1]
	return p.Undo(p.t.Context(), turn, undo.Refuse)
}

func (p *project) wantUndone(content string) undo.Report {
	p.t.Helper()
	report, err := p.undo()
	if err != nil || p.content() != content {
		p.t.Fatalf("undo left %d bytes, want %d: %v", len(p.content()), len(content), err)
	}
	return report
}

func (p *project) wantExpired() {
	p.t.Helper()
	before := p.content()
	if _, err := p.undo(); err == nil || !strings.Contains(err.Error(), "expired") || p.content() != before {
		p.t.Fatalf("undo of an expired turn: %v", err)
	}
}

func TestOldTurnsExpire(t *testing.T) {
	k := newKeeper(t)
	p := newProject(t, k)
	p.turn(40*day, 100)
	second := p.turn(31*day, 1)
	p.turn(29*day, 1)
	if r := clean(t, k, OverLimits); r.Turns != 2 || r.Freed < 100<<10 || r.Crowded {
		t.Errorf("%+v", r)
	}
	if r := clean(t, k, Unneeded); r.Turns != 0 {
		t.Errorf("the second time: %+v", r)
	}
	p.wantUndone(second)
	p.wantExpired()
}

func TestTheOldestGoesFirstInAnyWorkspace(t *testing.T) {
	k := newKeeper(t)
	a, b := newProject(t, k), newProject(t, k)
	a.turn(9*day, 300)
	a1 := a.turn(8*day, 1)
	a2 := a.turn(2*day, 300)
	a.turn(1*day, 1)
	b1 := b.turn(7*day, 300)
	b2 := b.turn(6*day, 300)
	b.turn(5*day, 1)
	if r := clean(t, k, OverLimits); r.Turns != 2 || r.Left > k.MaxBytes || !r.Crowded {
		t.Errorf("%+v", r)
	}
	a.wantUndone(a2)
	a.wantUndone(a1)
	a.wantExpired()
	b.wantUndone(b2)
	b.wantUndone(b1)
	b.wantUndone("")
}

func TestWhatUndoTookOutOutlastsTheSizeLimitForADay(t *testing.T) {
	k := newKeeper(t)
	p := newProject(t, k)
	content := p.turn(0, 1100)
	saved := filepath.Join(p.wantUndone("").Trash, "data")
	clean(t, k, OverLimits)
	data, err := os.ReadFile(saved)
	if err != nil || string(data) != content {
		t.Fatalf("the trash lost the file: %v", err)
	}
	folder := filepath.Dir(saved)
	older := time.Now().Add(-2*day).UTC().Format(store.Stamp) + "-AAAAAA"
	must(t, os.Rename(folder, filepath.Join(filepath.Dir(folder), older)))
	if r := clean(t, k, OverLimits); r.Left > 50<<10 {
		t.Errorf("%+v", r)
	}
}

// crashInCommand leaves the journal as a kill -9 in a command does, and opens the session again.
func (p *project) crashInCommand(age time.Duration) {
	path := filepath.Join(p.Dir, undo.JournalFile)
	var journal []byte
	p.turn(age, 1, func() { journal, _ = os.ReadFile(path) })
	must(p.t, os.WriteFile(path, journal, 0o600))
	must(p.t, os.WriteFile(filepath.Join(p.Dir, "busy"), nil, 0o600))
	p.Store = undo.New(p.Options)
}

func TestATurnCutShortKeepsItsSnapshotUntilItExpires(t *testing.T) {
	k := newKeeper(t)
	recent, old := newProject(t, k), newProject(t, k)
	for p, age := range map[*project]time.Duration{recent: day, old: 35 * day} {
		p.turn(40*day, 1)
		must(t, os.WriteFile(p.file(), []byte("only the snapshot has this"), 0o600))
		p.crashInCommand(age)
	}
	if r := clean(t, k, Unneeded); r.Turns != 3 {
		t.Errorf("%+v", r)
	}
	recent.wantUndone("only the snapshot has this")
	old.wantExpired()
}

func TestAJournalThatIsNotUnderstoodKeepsItsContents(t *testing.T) {
	k := newKeeper(t)
	p := newProject(t, k)
	first := p.turn(2*day, 100)
	p.turn(day, 1)
	path := k.journalOf(p.stored.ID)
	sound, err := os.ReadFile(path)
	must(t, err)

	must(t, os.WriteFile(path, []byte(strings.Replace(string(sound), `"version":2`, `"version":99`, 1)), 0o600))
	if _, err := k.Clean(t.Context(), Everything); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("with a journal of a later cell: %v", err)
	}
	must(t, os.WriteFile(path, sound[5:], 0o600))
	clean(t, k, Everything)
	must(t, os.WriteFile(path, sound, 0o600))
	p.wantUndone(first)
}

func TestCountSaysWhenToCleanUp(t *testing.T) {
	k := newKeeper(t)
	want := func(why string, added int64, due bool) {
		t.Helper()
		got, err := k.Count(added)
		if err != nil || got != due {
			t.Errorf("%s: due = %v, %v", why, got, err)
		}
		if got {
			clean(t, k, OverLimits)
		}
	}
	want("nothing was ever measured", 1, true)
	want("under the limit", 600<<10, false)
	want("over it", 600<<10, true)
	want("measured afresh", 600<<10, false)
	k.KeepDays--
	want("a limit has changed", 1, true)
	must(t, k.updateTally(func(t *tally) { t.Next = time.Now().Add(-time.Second) }))
	want("a day has gone by", 1, true)
	must(t, k.updateTally(func(t *tally) { t.Measured = 2 * k.MaxBytes }))
	want("the last clean-up could not help", 1000, false)
	want("much was added since", 200<<10, true)
	must(t, os.WriteFile(filepath.Join(k.Root, "storage.json"), []byte("{torn"), 0o600))
	want("the tally is damaged", 1, true)
}

func TestStoredTallyOpens(t *testing.T) {
	k := newKeeper(t)
	must(t, os.CopyFS(k.Root, os.DirFS("testdata/v1")))
	want := tally{1, 5000, 300, time.Date(2026, 1, 6, 9, 30, 0, 0, time.UTC), Limits{30, 2048 << 20}}
	must(t, k.updateTally(func(got *tally) {
		if *got != want {
			t.Errorf("%+v", got)
		}
	}))
}

func TestStoresOfVersion1ExpireWhole(t *testing.T) {
	k := newKeeper(t)
	age := func(p *project, age time.Duration) {
		must(t, os.CopyFS(p.Dir, os.DirFS("../undo/testdata/v1")))
		then := time.Now().Add(-age)
		must(t, os.Chtimes(filepath.Join(p.Dir, undo.JournalFile), then, then))
		p.turns = []undo.Turn{{Number: 1, Began: 1}}
	}
	old, recent, open := newProject(t, k), newProject(t, k), newProject(t, k)
	age(old, 31*day)
	age(recent, 29*day)
	age(open, 31*day)
	must(t, old.stored.Close())
	must(t, recent.stored.Close())
	if r := clean(t, k, OverLimits); r.Turns != 1 {
		t.Errorf("%+v", r)
	}
	if undo.IsVersion1(old.Dir) || !undo.IsVersion1(recent.Dir) || !undo.IsVersion1(open.Dir) {
		t.Error("the wrong stores went")
	}
	old.wantExpired()
}
