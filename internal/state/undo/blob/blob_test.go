package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"cell/dev/celltest/platform"
	"cell/internal/sys/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noise returns bytes that do not compress.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(Of(fmt.Append(nil, seed))).Read(data)
	return data
}

func hold(t testing.TB, s *Store) (release func()) {
	t.Helper()
	release, _, err := s.Hold(t.Context())
	must(t, err)
	t.Cleanup(release)
	return release
}

// save stores contents in one step, as undo does.
func save(s *Store, contents ...[]byte) error {
	release, _, err := s.Hold(context.Background())
	if err != nil {
		return err
	}
	defer release()
	for _, data := range contents {
		if _, err := s.Put(data); err != nil {
			return err
		}
	}
	return s.Flush()
}

func wantStored(t testing.TB, s *Store, contents ...[]byte) {
	t.Helper()
	defer s.closePacks()
	for _, want := range contents {
		got, err := s.Get(Of(want))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("Get returned %d bytes of %d: %v", len(got), len(want), err)
		}
	}
}

func wantGone(t testing.TB, s *Store, data []byte) {
	t.Helper()
	defer s.closePacks()
	if _, err := s.Get(Of(data)); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("Get of a blob that should be gone: %v", err)
	}
}

func files(t testing.TB, dir, suffix string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*"+suffix))
	must(t, err)
	return paths
}

func keeping(contents ...[]byte) func(func(Sum)) error {
	return func(keep func(Sum)) error {
		for _, data := range contents {
			keep(Of(data))
		}
		return nil
	}
}

func TestSumAsText(t *testing.T) {
	t.Parallel()
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // FIPS 180-2, B.1
	var sum Sum
	must(t, sum.UnmarshalText([]byte(abc)))
	text, err := sum.MarshalText()
	if err != nil || sum != Of([]byte("abc")) || string(text) != abc || sum.String() != abc {
		t.Errorf("got %s, %s, %v", sum, text, err)
	}
	for _, bad := range []string{"", abc[2:], abc + "00", "zz" + abc[2:]} {
		if sum.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestPutIsReadAtOnceAndSharedAfterFlush(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "blobs")
	s, other := Open(dir), Open(dir)
	if _, err := s.Put([]byte("x")); err == nil {
		t.Error("a Put without a hold succeeded")
	}
	contents := [][]byte{{}, noise(0, 2*draftBuffer), bytes.Repeat([]byte("text\n"), 1<<18)}
	for i := range 2 * residentEntries {
		contents = append(contents, noise(i, 1+i%300))
	}
	hold(t, s)
	for _, data := range contents {
		lent := bytes.Clone(data)
		_, err := s.Put(lent)
		must(t, err)
		clear(lent)
	}
	wantStored(t, s, contents...)
	wantGone(t, other, contents[1])
	must(t, s.Flush())
	wantStored(t, other, contents...)
	if s.Added() != s.folder.size() || s.Added() > 1<<20 {
		t.Errorf("added %d bytes, and the store has %d", s.Added(), s.folder.size())
	}
	must(t, save(other, contents...))
	if other.Added() != 0 || len(files(t, dir, packSuffix)) != 1 {
		t.Errorf("the same content added %d bytes", other.Added())
	}
}

func TestAnOpenPackCanBeDeleted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, save(Open(dir), []byte("content")))
	path := files(t, dir, packSuffix)[0]
	p, err := openPack(path)
	must(t, err)
	defer p.close()
	must(t, os.Remove(path))
}

func TestTwentyStoresAtOnceLeaveFewPacks(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.DeleteOpen)
	dir := t.TempDir()
	const stores, steps = 20, 15
	var all sync.WaitGroup
	for n := range stores {
		all.Go(func() {
			s := Open(dir)
			defer s.closePacks()
			for step := range steps {
				own := noise(n*steps+step, 500)
				err := save(s, own, noise(step, 99))
				if err == nil {
					_, err = s.Get(Of(own))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	s := Open(dir)
	must(t, save(s, []byte("last")))
	for i := range stores * steps {
		wantStored(t, s, noise(i, 500), noise(i%steps, 99))
	}
	if n := len(files(t, dir, packSuffix)); n > 2*mergeCount {
		t.Errorf("%d flushes left %d packs", stores*steps, n)
	}
}

// smallDisk is a file that cannot grow past room bytes.
type smallDisk struct {
	draftFile
	room int64
}

var errFull = errors.New("no space left")

func (f smallDisk) WriteAt(data []byte, offset int64) (int, error) {
	fits := max(min(int64(len(data)), f.room-offset), 0)
	n, err := f.draftFile.WriteAt(data[:fits], offset)
	if n < len(data) {
		err = errFull
	}
	return n, err
}

func limitDisk(s *Store, room int64) {
	s.folder.create = func(path string) (draftFile, error) {
		file, err := createFile(path)
		return smallDisk{file, room}, err
	}
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	old, fresh, large := noise(1, 100), noise(2, 100), noise(3, 2*draftBuffer)
	for _, room := range []int64{0, 50, 120, 170} {
		s := Open(t.TempDir())
		must(t, save(s, old))
		limitDisk(s, room)
		if err := save(s, fresh); !errors.Is(err, errFull) {
			t.Fatalf("with room for %d bytes: %v", room, err)
		}
		wantGone(t, s, fresh)
		if len(files(t, s.folder.dir, draftSuffix)) != 0 || len(files(t, s.folder.dir, packSuffix)) != 1 {
			t.Errorf("left %q", files(t, s.folder.dir, ""))
		}
		limitDisk(s, 1000)
		release := hold(t, s)
		_, err := s.Put(fresh)
		must(t, err)
		if _, err := s.Put(large); !errors.Is(err, errFull) {
			t.Errorf("Put of more than fits: %v", err)
		}
		must(t, s.Flush())
		release()
		wantStored(t, Open(s.folder.dir), old, fresh)
		wantGone(t, s, large)
	}
}

func TestHoldTellsOfPutsThatItsReleaseLost(t *testing.T) {
	t.Parallel()
	s := Open(t.TempDir())
	limitDisk(s, 0)
	release := hold(t, s)
	_, err := s.Put([]byte("never flushed"))
	must(t, err)
	release()
	release, collected, err := s.Hold(t.Context())
	must(t, err)
	release()
	if !collected {
		t.Error("the caller was left to trust its cached sums")
	}
}

func TestCollect(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, cleaner := Open(dir), Open(dir)
	live, beside, alone := noise(1, 1000), noise(2, 1000), noise(3, 1000)
	must(t, save(s, live, beside))
	must(t, save(s, alone))
	must(t, os.WriteFile(filepath.Join(dir, "killed"+draftSuffix), noise(4, 1000), 0o600))

	release := hold(t, s)
	if _, err := cleaner.Collect(keeping()); !errors.Is(err, store.ErrBusy) {
		t.Fatalf("Collect during a hold: %v", err)
	}
	release()
	if _, err := cleaner.Collect(func(func(Sum)) error { return errFull }); !errors.Is(err, errFull) {
		t.Fatalf("Collect with a failing mark: %v", err)
	}
	wantStored(t, s, live, beside, alone)

	limitDisk(cleaner, 10)
	freed, err := cleaner.Collect(keeping(live))
	if !errors.Is(err, errFull) || freed < 1000 {
		t.Fatalf("on a full disk Collect freed %d: %v", freed, err)
	}
	wantStored(t, s, live)
	wantGone(t, s, alone)

	_, err = Open(dir).Collect(keeping(live))
	must(t, err)
	wantStored(t, s, live)
	wantGone(t, s, beside)
	if size, cost := s.folder.size(), s.Cost(Of(live)); size > 1200 || cost < 1000 || cost > size {
		t.Errorf("%d bytes are left, for a blob that costs %d", size, cost)
	}
	for _, want := range []bool{true, false} {
		release, collected, err := s.Hold(t.Context())
		must(t, err)
		release()
		if collected != want {
			t.Errorf("collected = %v, want %v", collected, want)
		}
	}
}

func TestHoldWaitsForCollectUntilCancelled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := Open(dir).Collect(func(func(Sum)) error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, _, err := Open(dir).Hold(ctx)
		return err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Hold during Collect: %v", err)
	}
}

func TestCollectRacingHoldsLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var recorded sync.Map                // stands for the journals
	mark := func(keep func(Sum)) error { //nolint:unparam // Collect asks for this type
		for sum := range recorded.Range {
			keep(sum.(Sum))
		}
		return nil
	}
	const stores, steps = 3, 15
	var all sync.WaitGroup
	for n := range stores {
		all.Go(func() {
			s := Open(dir)
			for step := range steps {
				release, _, err := s.Hold(t.Context())
				if err != nil {
					t.Error(err)
					return
				}
				// The second blob is garbage now, and wanted by the next step.
				data := noise(n*steps+step, 200)
				err = save(s, data, noise(n*steps+step+1, 200))
				recorded.Store(Of(data), true)
				release()
				_, swept := Open(dir).Collect(mark)
				if err != nil || swept != nil && !errors.Is(swept, store.ErrBusy) {
					t.Error(err, swept)
				}
			}
		})
	}
	all.Wait()
	s := Open(dir)
	for i := range stores * steps {
		wantStored(t, s, noise(i, 200))
	}
	wantGone(t, s, noise(stores*steps, 200))
}

func TestDamageIsReportedAndMendedByStoringAgain(t *testing.T) {
	t.Parallel()
	data := noise(1, 40)
	first := Open(t.TempDir())
	must(t, save(first, data))
	sound, err := os.ReadFile(files(t, first.folder.dir, packSuffix)[0])
	must(t, err)
	for at := 0; at < len(sound); at += 4 {
		s := Open(t.TempDir())
		flipped := bytes.Clone(sound)
		flipped[at] ^= 0x80
		must(t, os.WriteFile(filepath.Join(s.folder.dir, "a"+packSuffix), flipped, 0o600))
		got, err := s.Get(Of(data))
		if err == nil && !bytes.Equal(got, data) || err != nil && !strings.Contains(err.Error(), "damaged") {
			t.Fatalf("byte %d: got %q, %v", at, got, err)
		}
		must(t, save(s, data))
		_, err = s.Collect(keeping(data))
		must(t, err)
		wantStored(t, Open(s.folder.dir), data)
		if n := len(files(t, s.folder.dir, packSuffix)); n != 1 {
			t.Errorf("byte %d: %d packs are left", at, n)
		}
	}
}

func TestStoredFixtureOpens(t *testing.T) {
	t.Parallel()
	s := Open("testdata/v1")
	wantStored(t, s, []byte{}, bytes.Repeat([]byte("again and "), 1000))
	for i := range 40 {
		wantStored(t, s, fmt.Appendf(nil, "file %d\n", i))
	}
}

func source(i int) []byte {
	return fmt.Appendf(nil, "package p%d\n%s", i, strings.Repeat("func f() { return nil }\n", 20))
}

func firstSnapshot(b *testing.B, dir string) {
	s := Open(dir)
	defer hold(b, s)()
	var all sync.WaitGroup
	for half := range 2 {
		all.Go(func() {
			for i := half; i < 200_000; i += 2 {
				if _, err := s.Put(source(i)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	must(b, s.Flush())
}

func BenchmarkPut200000(b *testing.B) {
	for b.Loop() {
		firstSnapshot(b, b.TempDir())
	}
}

func BenchmarkInLargeStore(b *testing.B) {
	dir := b.TempDir()
	firstSnapshot(b, dir)
	b.Run("step", func(b *testing.B) {
		s := Open(dir)
		for i := 0; b.Loop(); i++ {
			must(b, save(s, noise(i, 2000), noise(i, 300), noise(i, 100)))
		}
	})
	b.Run("get5000", func(b *testing.B) {
		var contents [][]byte
		for i := range 5000 {
			contents = append(contents, source(i*40))
		}
		for b.Loop() {
			wantStored(b, Open(dir), contents...)
		}
	})
}
