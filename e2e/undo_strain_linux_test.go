package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// enterUnprivileged is enter for a user whom file modes bind, which they do not root.
func (p project) enterUnprivileged(input string) celltest.Result {
	p.t.Helper()
	if os.Geteuid() != 0 {
		return p.enter(input)
	}
	cmd := p.Command("-c", "--yes", "-p", input)
	binary, err := os.Open(cmd.Path) // its folder may be out of that user's reach
	if err != nil {
		p.t.Fatal(err)
	}
	defer binary.Close()
	cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{binary}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	p.sh(fmt.Sprintf("chown -hR %d:%d %s", nobody, nobody, p.Root))
	return p.Launch(cmd).Wait()
}

func TestUndoInAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	for name, calls := range map[string][]llmtest.Reply{
		"an edit":          {reads("locked/a.txt"), edits("locked/a.txt", "old", "new")},
		"a command":        {runs("echo new >locked/a.txt")},
		"a new file":       {runs("chmod u+w locked; echo new >locked/b.txt; chmod u-w locked")},
		"a new folder":     {runs("mkdir -p cache/mod; echo new >cache/mod/b.txt; chmod -R a-w cache")},
		"a deleted folder": {runs("chmod u+w locked; rm -r locked")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "mkdir locked; echo old >locked/a.txt; chmod 555 locked")
			t.Cleanup(func() { p.sh("chmod -R u+w " + p.Root) })
			before := p.state()
			p.Script(append(calls, llmtest.Say("Done."))...)
			p.enterUnprivileged("Go on.").WantAnswer("Done.")
			after := p.state()
			p.enterUnprivileged("/undo").WantCode(0).WantStdout(undidAll, "  re")
			p.wantState(before)
			p.wantNothingLost(after)
			p.enterUnprivileged("/redo").WantCode(0)
			p.wantState(after)
		})
	}
}

func TestAKilledEditLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{"replaced": "true", "in place": `ln a.txt "$TMPDIR/other-name"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "(echo old; seq 500000) >a.txt; "+setup, celltest.WithoutRace())
			before := p.state()
			p.Script(reads("a.txt"), edits("a.txt", "old", "new"), llmtest.Say("Done.").Hang())
			cell := p.Start("--yes", "-p", "Go on.")
			for len(p.Requests()) < 3 && !strings.Contains(cell.Stderr(), "error") {
				if entries, _ := os.ReadDir(p.Dir); len(entries) > 1 {
					break
				}
			}
			cell.Kill()
			p.enter("/undo force").WantCode(0)
			p.wantState(before)
		})
	}
}

func TestUndoWithAFullDisk(t *testing.T) {
	t.Parallel()
	const setup = "head -c 60000 /dev/urandom >a.bin; echo old >b.txt; echo gone >c.txt"
	const line = "head -c 60000 /dev/urandom >a.bin; echo new >b.txt; rm c.txt; echo made >d.txt"
	for _, free := range []int{0, 8, 16, 32, 64, 96, 400} { // each runs out at another write
		t.Run(fmt.Sprint("a turn with ", free, " KiB free"), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, setup)
			p.calls()
			before := p.state()
			p.Script(runs(line), llmtest.Say("Done."))
			onSmallDisk(t, p.World, free, "-c", "--yes", "-p", "Go on.")
			after := p.state()
			r := p.enter("/undo").WantCode(0)
			p.wantNothingLost(after)
			if free == 400 || !strings.Contains(r.Stdout, undidPart) {
				p.wantState(before)
			}
		})
		t.Run(fmt.Sprint("an undo with ", free, " KiB free"), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, setup)
			before := p.state()
			p.turn(line)
			after := p.state()
			r := onSmallDisk(t, p.World, free, "-c", "-p", "/undo")
			p.wantNothingLost(after)
			if r.Code != 0 {
				r.WantStderr("no space left on device")
				p.enter("/undo").WantCode(0)
			}
			p.wantState(before)
			p.wantNothingLost(after)
		})
	}
}

func TestTwentyProcessesShareOneStore(t *testing.T) {
	t.Parallel()
	const processes = 20
	p := newProject(t, "for i in $(seq 0 99); do echo old $i >f$i; done", celltest.WithoutRace())
	before := p.state()
	// The writes wait for every command to end, since a command's turn takes in all that changes meanwhile.
	var commandsEnded atomic.Int32
	p.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		_, name, _ := strings.Cut(r.Text(), "Change ")
		name, _, _ = strings.Cut(name, ".")
		switch r.Round() {
		case 0:
			return runs("true")
		case 1:
			commandsEnded.Add(1)
			celltest.Await(t.Context(), func() bool { return commandsEnded.Load() == processes })
			return reads(name)
		case 2:
			return edits(name, "old", "new")
		}
		return llmtest.Say("Done.")
	})
	var running []*celltest.Process
	for i := range processes {
		running = append(running, p.Start("--yes", "-p", fmt.Sprintf("Change f%d.", i)))
	}
	for i, cell := range running {
		celltest.Lacks(t, cell.Wait().WantAnswer("Done.").Stderr, "undo")
		p.WantFile(fmt.Sprint("f", i), fmt.Sprintln("new", i))
	}
	after := p.state()
	inEachSession := func(input string) {
		running = nil
		for _, id := range p.Sessions() {
			running = append(running, p.Start("--session", id, "-p", input))
		}
		for _, cell := range running {
			cell.Wait().WantCode(0).WantStdout("  restored f")
		}
	}
	inEachSession("/undo")
	p.wantState(before)
	p.wantNothingLost(after)
	inEachSession("/redo")
	p.wantState(after)
}
