// Package selftest proves that this binary works on this machine. It drives real
// sessions against a scripted model on loopback, in folders that it throws away.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/jail"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// patience is the time that each area gets, which turns a hang into a failure.
// It is long because a slow machine is not a broken one.
const patience = 2 * time.Minute

// area is one line of the report. Its check returns what it has shown.
type area struct {
	name  string
	check func(*world) string
}

func areas() []area {
	return []area{
		{"chat", loop(llmtest.Chat)},
		{"responses", loop(llmtest.Responses)},
		{"anthropic", loop(llmtest.Anthropic)},
		{"ls", checkLs},
		{"read", checkRead},
		{"write", checkWrite},
		{"edit", checkEdit},
		{"apply_patch", checkPatch},
		{"rg", checkRg},
		{"find", checkFind},
		{"exec", checkExec},
		{"git undo", checkGitUndo},
		{"path gate", checkPaths},
		{"command gate", checkCommands},
		{"modes", checkModes},
		{"auto", checkAuto},
		{"plan", checkPlan},
		{"proxy", checkProxy},
		{"hooks", checkHooks},
		{"filter", checkFilter},
		{"vault", checkVault},
		{"interruption", checkInterruption},
		{"compaction", checkCompaction},
		{"team", checkTeam},
		{"own view", checkOwnWorkspace},
		{"notices", checkNotices},
		{"jail", checkJail},
	}
}

// Run prints a line for each area and a verdict, and reports whether none failed.
// Of environ it uses only what finds a shell, and CELL_JAIL.
func Run(ctx context.Context, out io.Writer, environ []string) bool {
	passed, err := runAreas(ctx, out, inherited(environ))
	if err != nil {
		printLine(out, "FAIL", "folder", err.Error()+"; the self-test needs a temporary folder that it can write in")
	}
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(out, "selftest interrupted")
	case err != nil || !passed:
		fmt.Fprintln(out, "selftest FAILED")
	default:
		fmt.Fprintln(out, "selftest OK")
		return true
	}
	return false
}

// runAreas runs as many at once as there are cores, and prints them in order.
func runAreas(ctx context.Context, out io.Writer, environ []string) (passed bool, err error) {
	top, err := os.MkdirTemp("", "cell-selftest-")
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(top)) }()
	dir, err := filepath.Abs(top)
	if err != nil {
		return false, err
	}
	// The probe has a short limit of its own, so it does not share the machine with the areas.
	status := jail.Probe(environ)

	type result struct {
		shown string
		err   error
	}
	all := areas()
	results := make([]chan result, len(all))
	for i := range all {
		results[i] = make(chan result, 1)
	}
	go func() {
		running := make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))
		for i, a := range all {
			running <- struct{}{}
			go func() {
				shown, err := a.run(ctx, filepath.Join(dir, strconv.Itoa(i)), environ, status)
				results[i] <- result{shown, err}
				<-running
			}()
		}
	}()
	passed = true
	for i, a := range all {
		r := <-results[i]
		var missing unavailable
		switch {
		case ctx.Err() != nil: // the rest are only awaited, so that the folder can go
		case errors.As(r.err, &missing):
			printLine(out, "skip", a.name, string(missing))
		case r.err != nil:
			passed = false
			printLine(out, "FAIL", a.name, r.err.Error())
		default:
			printLine(out, "ok", a.name, r.shown)
		}
	}
	return passed, nil
}

// run checks the area in a world of its own. Its time starts now, however long the others took.
func (a area) run(ctx context.Context, dir string, environ []string, status jail.Status) (shown string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w := &world{ctx: ctx, jail: status}
	shown, err = w.run(dir, environ, a.check)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("not done after %v: %w", patience, err)
	}
	return shown, err
}

func printLine(out io.Writer, verdict, name, detail string) {
	fmt.Fprintf(out, "%-4s  %-12s  %s\n", verdict, name, text.Excerpt(untrusted.Line(detail), 600))
}

// inherited names what may pass, so that no key or proxy does.
func inherited(environ []string) (kept []string) {
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		switch strings.ToUpper(name) {
		case "PATH", "CELL_JAIL",
			"PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA":
			kept = append(kept, entry)
		}
	}
	return kept
}
