package notice

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cell/internal/state/session"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBus(t testing.TB) *Bus {
	root := t.TempDir()
	log := store.OpenLog(root, 100, nil)
	t.Cleanup(log.Close)
	return NewBus(session.NewStore(root), log)
}

func open(t testing.TB, bus *Bus, dir string) *session.Session {
	s := must(bus.sessions.Create(dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newBox(t testing.TB) *Box {
	bus := newBus(t)
	return bus.Box(open(t, bus, t.TempDir()).ID)
}

func wantPending(t *testing.T, b *Box, want ...string) {
	t.Helper()
	var got []string
	for _, n := range must(b.Pending(Filter{})) {
		got = append(got, n.Body)
	}
	if !slices.Equal(got, want) {
		t.Errorf("pending: %.40q, want %.40q", got, want)
	}
}

func TestStoredNoticesOpen(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	check(t, os.CopyFS(b.dir, os.DirFS("testdata")))
	must(b.Send(Notice{Body: "new"}))
	wantPending(t, b, "the nightly run failed", "version one", "new")
	n := must(b.Pending(Filter{From: "uil", Topic: "c"}))
	if len(n) != 1 || n[0].ID != "nt-20260910-080000-1f4c-0-9a3b11c2" {
		t.Errorf("the file's name is the id, but got %+v", n)
	}
	seen := must(b.Seen())
	if len(seen) != 1 || seen[0].Body != "long ago" || seen[0].State != Delivered {
		t.Errorf("seen: %+v", seen)
	}
}

func TestBadFilesBlockNothing(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	must(b.Send(Notice{Body: "good"}))
	long := strings.Repeat("é", MaxBody)
	for name, content := range map[string]string{
		"a": "", "b": `{"body":"to`, "c": "null", "d": `{"body":7}`, "e": `{"version":2,"body":"x"}`,
		"f": `{"body":"` + strings.Repeat("x", maxFile) + `"}`,
		"g": "\ufeff{\"body\":\"a\\r\\nb\\u0007\xff\"}\r\n", "h": `{"body":"` + long + `"}`,
	} {
		check(t, os.WriteFile(b.path(name), []byte(content), 0o600))
	}
	check(t, os.Mkdir(b.path("folder"), 0o700))
	wantPending(t, b, "a\nb\uFFFD", Fit(long), "good")
	aside := must(os.ReadDir(filepath.Join(b.dir, "damaged")))
	if len(aside) != 7 || len(Fit(long)) > MaxBody {
		t.Errorf("%d files were set aside, and the long one has %d bytes", len(aside), len(Fit(long)))
	}
	for _, body := range []string{long, " \x1b[0m"} {
		if _, err := b.Send(Notice{Body: body}); err == nil {
			t.Errorf("%.20q was sent", body)
		}
	}
}

func TestProgressNeverPushesOutAGate(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	must(b.Send(Notice{Topic: "gate", Body: "gate"}))
	want := []string{"gate"}
	for i := range MaxPending - 1 {
		want = append(want, fmt.Sprint(i))
		must(b.Send(Notice{Topic: "worker", Body: fmt.Sprint(i)}))
	}
	for _, topic := range []string{"stage", "worker", "review", "compact"} {
		if _, err := b.Send(Notice{Topic: topic, Body: "more"}); !errors.Is(err, ErrFull) {
			t.Errorf("%s: %v", topic, err)
		}
	}
	must(b.Send(Notice{Topic: "job", Body: "job"}))
	wantPending(t, b, append(slices.Delete(want, 1, 2), "job")...)
}

func TestTheOldestGoesFromAFullInbox(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	var sent []string
	for i := range MaxPending + 2 {
		sent = append(sent, fmt.Sprint(i))
		must(b.Send(Notice{Body: sent[i]}))
	}
	wantPending(t, b, sent[2:]...)
	seen := must(b.Seen())
	if len(seen) != 2 || seen[0].Body != "0" || seen[0].State != Dropped {
		t.Errorf("seen: %+v", seen)
	}
}

func TestOrderSurvivesTheClock(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 1, 1, 0, 0, 0, 999_999_999, time.UTC)
	var ids []string
	for _, step := range []time.Duration{0, 0, 0, -time.Hour, time.Second, 0} {
		ids = append(ids, nextID(now.Add(step), ids))
	}
	if !slices.IsSorted(ids) {
		t.Error(ids)
	}
}

func TestATakeThatFailsLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	kept := must(b.Send(Notice{Body: "kept"}))
	must(b.Send(Notice{Body: "not yet"}))
	full := errors.New("disk full")
	if err := b.Take(Filter{}, func([]Notice) (int, error) { return 0, full }); !errors.Is(err, full) {
		t.Error(err)
	}
	wantPending(t, b, "kept", "not yet")
	check(t, b.Recover(func(id string) bool { return id == kept }))
	wantPending(t, b, "not yet")
}

func TestTheTrailIsTrimmed(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	var last string
	for range 70 {
		last = must(b.Send(Notice{Body: strings.Repeat("x", MaxBody)}))
		must(b.Clear(Filter{}))
	}
	size, seen := must(os.Stat(b.seenPath())).Size(), must(b.Seen())
	if size > maxSeen || seen[len(seen)-1].ID != last {
		t.Errorf("%d bytes, %d records", size, len(seen))
	}
}

func TestResolve(t *testing.T) {
	t.Parallel()
	bus, home := newBus(t), must(workspace.Real(t.TempDir()))
	here, there := filepath.Join(home, "here"), filepath.Join(home, "there")
	check(t, errors.Join(os.Mkdir(here, 0o700), os.Mkdir(there, 0o700)))
	running, neighbour, closed, self := open(t, bus, there), open(t, bus, here), open(t, bus, there), open(t, bus, here)
	for _, s := range []*session.Session{neighbour, closed} {
		must(bus.Box(s.ID).Send(Notice{Body: "so that it stays"}))
		check(t, s.Close())
	}
	must(bus.Box(self.ID).Send(Notice{Body: "hi", FromSession: closed.ID}))
	must(bus.Box(self.ID).Send(Notice{Body: "hi", FromSession: session.Key(here) + "-1-gone"}))
	key := session.Key(there)
	for name, want := range map[string]string{
		"": self.ID, "current": self.ID, "reply": closed.ID, "@": closed.ID,
		closed.ID: closed.ID, closed.ID[:len(closed.ID)-1]: closed.ID,
		key: running.ID, there: running.ID, "../there": running.ID, "~/there": running.ID, ".": neighbour.ID,
		key[:8]: "", "nowhere": "", "..": "",
	} {
		if got, err := bus.Resolve(Sender{self.ID, here, home}, name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: %q, %v; want %q", name, got, err, want)
		}
	}
}

// BenchmarkBurst is what a hundred children send as they start and end.
func BenchmarkBurst(b *testing.B) {
	box := newBox(b)
	for b.Loop() {
		var senders sync.WaitGroup
		for range 200 {
			senders.Go(func() { must(box.Send(Notice{From: "teamwork/job/worker", Topic: "worker", Body: "started"})) })
		}
		senders.Wait()
		b.StopTimer()
		must(box.Clear(Filter{}))
		b.StartTimer()
	}
}

// BenchmarkEmptyInbox is what every round pays.
func BenchmarkEmptyInbox(b *testing.B) {
	box := newBox(b)
	must(box.Send(Notice{Body: "once"}))
	must(box.Clear(Filter{}))
	for b.Loop() {
		check(b, box.Take(Filter{}, nil))
	}
}
