package gitstate

import (
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cell/dev/celltest/platform"
	"cell/internal/state/undo/blob"
)

// memory is a blob store that counts how often it is written to.
type memory struct {
	blobs map[blob.Sum][]byte
	puts  int
}

func (m *memory) Put(data []byte) (blob.Sum, error) {
	sum := blob.Sum(sha256.Sum256(data))
	m.blobs[sum] = data
	m.puts++
	return sum, nil
}

func (m *memory) Get(sum blob.Sum) ([]byte, error) {
	data, ok := m.blobs[sum]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

func (m *memory) size() (size int) {
	for _, data := range m.blobs {
		size += len(data)
	}
	return size
}

// world is a repository at home/repo, with real git to work on it.
type world struct {
	testing.TB
	home, root string
	environ    []string
	store      *memory
	repo       *Repo
}

// history makes main (one, two) and side (one, three), whose changes to the file a conflict.
const history = `echo 1 > a; echo 1 > b; mkdir d; echo 1 > d/c; git add .; git commit -m one
	git switch -c side; echo 3 > a; git commit -am three; git switch main; echo 2 > a; git commit -am two
`

const prune = "git reflog expire --expire=now --expire-unreachable=now HEAD " +
	"$(git for-each-ref --format='%(refname)' refs/heads) 2>/dev/null || true; rm -f .git/ORIG_HEAD; git gc --prune=now"

func newWorld(t testing.TB, script string) *world {
	t.Helper()
	platform.Need(t, platform.Git)
	home := t.TempDir()
	w := &world{TB: t, home: home, root: filepath.Join(home, "repo"), store: &memory{blobs: map[blob.Sum][]byte{}}}
	w.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true", "LC_ALL=C",
	}
	config := "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\ntemplateDir =\n" +
		"[core]\nfsync = none\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n"
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600))
	w.must(os.Mkdir(w.root, 0o700))
	w.sh("git init\n" + script)
	w.repo = Open(w.root, w.environ, w.store)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) sh(script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.root, w.environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// state is the repository as git itself reports it.
func (w *world) state() string {
	w.Helper()
	return w.sh(`git for-each-ref refs/heads refs/tags refs/stash refs/notes refs/bisect; git ls-files -s -v --sparse
		git stash list --format='%H %gd %gs'
		git diff-index --cached --ita-invisible-in-index $(git hash-object -t tree /dev/null)
		cd "$(git rev-parse --git-dir)"; cat HEAD; ls -d rebase-* sequencer 2>/dev/null || true
		grep -rs '' MERGE_HEAD MERGE_MSG CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG rebase-* sequencer | sort`)
}

func (w *world) wantState(want string) {
	w.Helper()
	if diff := cmp.Diff(want, w.state()); diff != "" {
		w.Fatalf("the repository differs (-want +got):\n%s", diff)
	}
}

func viaJSON[T any](w *world, value *T) (decoded *T) {
	data, err := json.Marshal(value)
	w.must(err)
	w.must(json.Unmarshal(data, &decoded))
	return decoded
}

func (w *world) snapshot() *Snapshot {
	w.Helper()
	s, err := w.repo.Snapshot(w.Context())
	w.must(err)
	return s
}

func (w *world) since(before *Snapshot, until time.Time) *Change {
	w.Helper()
	c, err := w.repo.Since(w.Context(), viaJSON(w, before), until)
	w.must(err)
	return viaJSON(w, c)
}

// turn runs commands as a turn does, and returns their net change.
func (w *world) turn(commands ...string) (c *Change) {
	w.Helper()
	for _, command := range commands {
		before := w.snapshot()
		w.must(w.repo.Shield(before, command))
		w.sh(command)
		c = c.Then(w.since(before, time.Time{}))
	}
	return c
}

// collect drops every blob that c does not list.
func (w *world) collect(c *Change) {
	needed := c.Blobs()
	maps.DeleteFunc(w.store.blobs, func(sum blob.Sum, _ []byte) bool { return !slices.Contains(needed, sum) })
	w.repo.Forget()
}

// apply expects c to leave the given items, each named by its start, and returns what was done.
func (w *world) apply(c *Change, force bool, wantLeft ...string) []string {
	w.Helper()
	done, left, err := w.repo.Apply(w.Context(), c, force)
	w.must(err)
	w.wantLines("left", left, wantLeft...)
	return done
}

func (w *world) wantConflicts(c *Change, want ...string) {
	w.Helper()
	got, err := w.repo.Conflicts(w.Context(), c)
	w.must(err)
	w.wantLines("conflicts", got, want...)
}

func (w *world) wantLines(what string, got []string, starts ...string) {
	w.Helper()
	if !slices.EqualFunc(got, starts, strings.HasPrefix) {
		w.Fatalf("%s: got %q, want %q", what, got, starts)
	}
}
