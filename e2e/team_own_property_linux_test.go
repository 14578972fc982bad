package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

var ownSeeds = flag.Int("own-seeds", 4, "how many random jobs TestRandomOwnWorkspacesMergeWholeOrNotAtAll tries")

// Three children work at once and the user edits too, all in one file. Cell is killed twice, and
// resumed. The seed fixes what each child does and what sets off each kill; the scheduler adds the rest.
func TestRandomOwnWorkspacesMergeWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	for seed := range *ownSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := newRandomJob(t, seed)
			args := []string{"--yes", "-p", runJobFile}
			for _, inMerge := range []bool{seed/2%2 == 0, true} {
				r.runAndKill(args, inMerge)
				r.restart()
				args = []string{"--yes", "-c", "-p", "/teamworks resume " + r.job().ID}
			}
			if r.job().Status != job.Completed {
				r.Run(args...)
			}
			r.checkEnd()
		})
	}
}

// randomJob plays the children, the reviewer and the user.
type randomJob struct {
	ownWorld
	children []randomChild
	timing   *rand.Rand // the test's own goroutine's

	mu        sync.Mutex
	random    *rand.Rand
	requests  int
	approved  []string
	merging   *randomChild      // it is approved, and may be changing the workspace
	userLines []string          // in shared.txt
	userFiles map[string]string // by name, the content
}

func newRandomJob(t *testing.T, seed int) *randomJob {
	r := &randomJob{
		random: rand.New(rand.NewPCG(uint64(seed), 0)), timing: rand.New(rand.NewPCG(uint64(seed), 1)),
		userFiles: map[string]string{"locked.txt": "locked\n"},
	}
	var plans []string
	for _, name := range []string{"a", "b", "c"} {
		r.children = append(r.children, newRandomChild(name, r.random))
		plans = append(plans, ownChild(name, "shared.txt", "old-"+name, "swap-"+name))
	}
	r.ownWorld = newOwnTeam(t, together(plans...), jailSetting{capped: seed%2 == 1})
	r.Write("locked.txt", "locked\n")
	r.Write("shared.txt", "part 0\nend 0\npart 1\nend 1\npart 2\nend 2\n")
	for _, c := range r.children {
		for name, content := range c.before() {
			r.Write(name, content)
		}
		r.play(c.name, func(request *llmtest.Request) llmtest.Reply {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.merging != nil && r.merging.name == c.name {
				r.merging = nil
			}
			r.meddle()
			return c.reply(request)
		})
	}
	r.play(reviewerRole, r.review)
	return r
}

// review relies on there being one merge at a time, since every child changes shared.txt.
func (r *randomJob) review(request *llmtest.Request) llmtest.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meddle() && r.random.IntN(2) == 0 {
		r.userEdits(0) // which the merge, being worked out already, must not write over
	}
	if strings.Contains(request.Text(), "+rude") {
		return llmtest.Say("REJECT: too rude")
	}
	for _, c := range r.children {
		if strings.Contains(request.Text(), "The task of "+c.name) {
			r.merging, r.approved = &c, append(r.approved, c.name)
		}
	}
	return llmtest.Say("APPROVE")
}

// meddle checks the workspace and may edit it, unless a merge is under way.
func (r *randomJob) meddle() (still bool) {
	r.requests++
	if r.merging != nil && !r.merging.wholeIn(filesIn(r.Dir)) {
		return false
	}
	r.check("while cell runs")
	if len(r.userLines)+len(r.userFiles) < 6 && r.random.IntN(3) == 0 {
		r.userEdits(r.random.IntN(3))
	}
	return true
}

// userEdits adds a line to a part of shared.txt, or a file to a folder that a child removes.
func (r *randomJob) userEdits(part int) {
	folder := "old-" + r.children[r.random.IntN(len(r.children))].name
	if r.random.IntN(3) == 0 && r.Exists(folder) {
		name := fmt.Sprintf("%s/user%d", folder, len(r.userFiles))
		r.userFiles[name] = "the user's\n"
		r.save(name, r.userFiles[name])
		return
	}
	heading, line := fmt.Sprintf("part %d\n", part), fmt.Sprintf("user %d\n", len(r.userLines))
	r.userLines = append(r.userLines, line)
	r.save("shared.txt", strings.Replace(r.Read("shared.txt"), heading, heading+line, 1))
}

// save replaces a file in one step, as an editor does.
func (r *randomJob) save(name, content string) {
	if err := os.Rename(r.Write("~/draft", content), r.Path(name)); err != nil {
		r.t.Error(err)
	}
}

// runAndKill kills cell once a merge has reached a random file, or else soon after a random request.
func (r *randomJob) runAndKill(args []string, inMerge bool) {
	progress := func() (requests int, merging *randomChild) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.requests, r.merging
	}
	start, _ := progress()
	requests, file := 1+r.timing.IntN(12), r.timing.IntN(2*filesEach)
	delay := time.Duration(r.timing.IntN(30_000)) * time.Microsecond
	due := func() bool {
		now, merging := progress()
		if inMerge {
			return merging != nil && merging.reached(r.World, file)
		}
		return now >= start+requests
	}

	p := r.Launch(r.jailed.command(args...))
	running := func() bool { return r.Exists(fmt.Sprint("/proc/", p.Pid)) }
	for deadline := time.Now().Add(time.Minute); !due() && running(); {
		if time.Now().After(deadline) {
			r.t.Fatalf("cell hangs: %s", p.Kill())
		}
		time.Sleep(100 * time.Microsecond) // a merge takes a few milliseconds
	}
	if !inMerge {
		time.Sleep(delay)
	}
	p.Kill()
}

// restart has the user edit what the kill left, and starts cell without running anything:
// in the same session, or in a new one.
func (r *randomJob) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if files := filesIn(r.Dir); r.merging != nil && !r.merging.wholeIn(files) && !r.merging.absentFrom(files) {
		r.t.Log("the kill cut a merge in two")
	}
	if r.random.IntN(2) == 0 {
		r.userEdits(0) // no child writes there, so the lines of a half merge can be told from the user's
	}
	args := []string{"-c", "-p", "/teamworks list"}
	r.Run(args[r.timing.IntN(2):]...).WantCode(0)
	r.merging = nil
	r.check("after a restart")
}

// check is the property: the workspace has the user's edits, and of each child nothing, or all that was approved.
func (r *randomJob) check(when string) {
	if r.t.Failed() { // the first fault explains the rest
		return
	}
	files := filesIn(r.Dir)
	want := map[string]string{"job.json": files["job.json"], "shared.txt": files["shared.txt"]}
	lines := slices.Concat(r.userLines, []string{"part 0\n", "end 0\n", "part 1\n", "end 1\n", "part 2\n", "end 2\n"})
	maps.Copy(want, r.userFiles)
	for _, c := range r.children {
		if c.wholeIn(files) && slices.Contains(r.approved, c.name) {
			maps.Copy(want, c.after())
			lines = append(lines, c.line())
		} else {
			maps.Copy(want, c.before())
		}
	}
	if differing := differingFiles(files, want); len(differing) > 0 {
		r.t.Errorf("%s, these files are wrong: %q", when, differing)
	}
	slices.Sort(lines)
	if !slices.Equal(slices.Sorted(strings.Lines(files["shared.txt"])), lines) {
		r.t.Errorf("%s, shared.txt is:\n%swant these lines in any order: %q", when, files["shared.txt"], lines)
	}
}

// checkEnd wants the work of every child that mends it to be merged, and the reports to say so.
func (r *randomJob) checkEnd() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.check("at the end")
	for _, c := range r.children {
		report, merged := r.job().Reports[c.name], c.wholeIn(filesIn(r.Dir))
		listed := slices.Contains(report.Files, "shared.txt")
		if merged == c.stubborn || merged != (report.Status == job.ChildOK) || merged != listed {
			r.t.Errorf("the work of %+v is merged: %v, and its report is %+v", c, merged, report)
		}
	}
	if !slices.ContainsFunc(r.children, func(c randomChild) bool { return c.stubborn }) {
		r.wantStatus(job.Completed)
		r.wantNoViews()
	}
}

// filesIn returns the content of each file by its name, and leaves out one that goes meanwhile.
func filesIn(root string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(root, func(path string, _ os.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			files[strings.TrimPrefix(path, root+"/")] = string(content)
		}
		return nil
	})
	return files
}

func differingFiles(got, want map[string]string) (differing []string) {
	for name, content := range got {
		if wanted, ok := want[name]; !ok || content != wanted {
			differing = append(differing, name+" has "+content)
		}
	}
	for name := range want {
		if _, ok := got[name]; !ok {
			differing = append(differing, name+" is missing")
		}
	}
	slices.Sort(differing)
	return differing
}
