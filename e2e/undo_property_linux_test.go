package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

var undoSeeds = flag.Int("undo-seeds", 6, "how many random histories TestRandomTurnsLoseNothing tries")

var leftInGit = regexp.MustCompile(`left +(git|HEAD|branch|the index|the stash)`)

// TestRandomTurnsLoseNothing checks that no /undo loses content, and that each is exact or names the difference.
func TestRandomTurnsLoseNothing(t *testing.T) {
	t.Parallel()
	for seed := range *undoSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := randomHistory{project: newProject(t, withIgnoredData), random: rand.New(rand.NewPCG(uint64(seed), 0))}
			for round := 0; round < 6 && !t.Failed(); round++ {
				h.round()
			}
		})
	}
}

// randomHistory plays both the model and the user.
type randomHistory struct {
	project
	random *rand.Rand
	serial int // makes each new name and content unique
}

func (h *randomHistory) chance(oneIn int) bool { return h.random.IntN(oneIn) == 0 }

func (h *randomHistory) unique(prefix string) string {
	h.serial++
	return fmt.Sprint(prefix, h.serial)
}

// existing picks a path whose description starts with one of the letters: - for a file, d or l.
func (h *randomHistory) existing(state folderState, kinds string) string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(state)), func(path string) bool {
		return strings.HasPrefix(path, ".git") || !strings.Contains(kinds, state[path][:1])
	})
	if len(paths) == 0 {
		return h.unique("missing")
	}
	return paths[h.random.IntN(len(paths))]
}

// fresh picks a new path, which may be ignored.
func (h *randomHistory) fresh(state folderState) string {
	name := h.unique("n") + []string{"", "", ".log"}[h.random.IntN(3)]
	if h.chance(2) {
		return name
	}
	return filepath.Join(h.existing(state, "d"), name)
}

// step returns one random action of the model. It may well fail, as real ones do.
func (h *randomHistory) step(state folderState) []llmtest.Reply {
	file, anything, fresh := h.existing(state, "-"), h.existing(state, "-dl"), h.fresh(state)
	content := h.unique("content ")
	lines := []string{
		"echo " + content + " >" + file,
		"echo " + content + " >>" + file,
		"echo " + content + " >" + fresh,
		"mv " + anything + " " + fresh,
		"mv " + anything + " " + h.existing(state, "-d"),
		"mkdir -p data && mv " + anything + " data/",
		"rm -rf " + anything,
		"ln -s " + filepath.Base(file) + " " + fresh,
		"ln " + file + " " + fresh,
		"chmod +x " + file,
		"git add -A",
		"git add -A && git commit -qm " + h.unique("commit"),
		"git switch -c " + h.unique("branch"),
		"git reset -q --hard",
		"git stash -u",
		"git stash pop",
		"git clean -fdx " + anything,
	}
	switch pick := h.random.IntN(len(lines) + 4); {
	case pick < len(lines):
		h.t.Log("model: ", lines[pick])
		return []llmtest.Reply{runs(lines[pick])}
	case pick == len(lines):
		h.t.Logf("model: write %q to %s", content, fresh)
		return []llmtest.Reply{writes(fresh, content+"\n")}
	}
	_, old, _ := strings.Cut(state[file], " ")
	h.t.Logf("model: edit %s to %q", file, content)
	return []llmtest.Reply{reads(file), edits(file, old, content+"\n")}
}

func (h *randomHistory) randomTurn(state folderState) {
	var calls []llmtest.Reply
	for range 1 + h.random.IntN(4) {
		calls = append(calls, h.step(state)...)
	}
	if !h.chance(4) {
		h.calls(calls...)
		return
	}
	// The kill comes a random moment after one of the requests.
	request, delay := 1+h.random.IntN(len(calls)), time.Duration(h.random.IntN(30_000))*time.Microsecond
	h.t.Logf("kill %v after request %d", delay, request)
	request += len(h.Requests())
	h.Script(append(calls, llmtest.Say("Done.").Hang())...)
	cell := h.Start("-c", "--yes", "-p", "Go on.")
	cell.WaitFor("the request", func() bool { return len(h.Requests()) >= request })
	time.Sleep(delay)
	cell.Kill()
	celltest.Eventually(h.t, "the command to end", func() bool {
		folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(folders, func(link string) bool {
			folder, _ := os.Readlink(link)
			return folder == h.Dir
		})
	})
	h.sh("find .git -name '*.lock' -delete") // as git tells the user to
}

// userWrites replaces or creates a file, and returns its new content.
func (h *randomHistory) userWrites() string {
	state := h.state()
	path, content := h.existing(state, "-"), h.unique("mine ")+"\n"
	if h.chance(2) {
		path = h.fresh(state)
	}
	h.t.Logf("user: write %q to %s", content, path)
	h.Write(path, content)
	return content
}

func (h *randomHistory) round() {
	if h.chance(2) {
		h.userWrites()
	}
	before, repository := h.state(), h.gitState()
	h.randomTurn(before)
	if h.chance(5) {
		return
	}
	mine := ""
	if h.chance(3) {
		mine = h.userWrites()
	}
	after, repositoryAfter := h.state(), h.gitState()
	input := "/undo"
	r := h.enter(input)
	if r.Code != 0 {
		r.WantCode(1).WantStderr("nothing was changed", "/undo skip")
		h.wantState(after)
		h.wantGitState(repositoryAfter)
		input = []string{"/undo skip", "/undo force"}[h.random.IntN(2)]
		r = h.enter(input).WantCode(0)
	}
	h.t.Logf("%s: %s%s", input, r.Stdout, r.Stderr)
	h.wantNothingLost(after)
	if mine != "" && input != "/undo force" && !h.state().contents()[mine] {
		h.t.Errorf("the user's %q has left the workspace", mine)
	}
	h.wantDifferencesNamed(r.Stdout, before, mine)
	whole := strings.Contains(r.Stdout, undidAll)
	if whole {
		h.wantGitState(repository)
	} else if h.gitState() != repository && !leftInGit.MatchString(r.Stdout) {
		h.t.Error("the repository differs, and the report does not say so")
	}
	if whole && mine == "" && h.chance(2) {
		h.t.Log("/redo: ", h.enter("/redo").WantCode(0).Stdout)
		h.wantState(after)
		h.wantGitState(repositoryAfter)
	}
}

// wantDifferencesNamed checks that each file that is not as it was is the user's, or is reported as left.
func (h *randomHistory) wantDifferencesNamed(report string, before folderState, mine string) {
	var left []string
	for line := range strings.Lines(report) {
		if rest, ok := strings.CutPrefix(line, "  left     "); ok {
			path, _, _ := strings.Cut(rest, " (")
			left = append(left, strings.TrimSuffix(path, "/")+"/")
		}
	}
	if len(left) > 0 {
		celltest.Contains(h.t, report, undidPart)
	}
	now := h.state()
	paths := maps.Clone(before)
	maps.Copy(paths, now)
	for path, description := range paths {
		named := slices.ContainsFunc(left, func(folder string) bool { return strings.HasPrefix(path+"/", folder) })
		isUsers := mine != "" && strings.HasSuffix(now[path], " "+mine)
		onlyFolder := description[0] == 'd' && (before[path] == "" || now[path] == "")
		if before[path] != now[path] && !named && !isUsers && !onlyFolder {
			h.t.Errorf("%s was %q and is %q, and the report does not say so", path, before[path], now[path])
		}
	}
}
