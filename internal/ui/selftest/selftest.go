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
	"strconv"
	"strings"
	"sync"
	"time"

	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/jail"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// patience turns a hang into a failure. It is long because a slow machine is not a broken one.
const patience = 30 * time.Second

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
		{"rg", checkRg},
		{"find", checkFind},
		{"exec", checkExec},
		{"path gate", checkPaths},
		{"command gate", checkCommands},
		{"modes", checkModes},
		{"filter", checkFilter},
		{"vault", checkVault},
		{"interruption", checkInterruption},
		{"compaction", checkCompaction},
		{"team", checkTeam},
		{"notices", checkNotices},
		{"jail", checkJail},
	}
}

// Run prints a line for each area and a verdict, and reports whether all passed.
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

// runAreas runs them all at once, and prints them in order.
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
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	probe := sync.OnceValue(func() jail.Status { return jail.Probe(environ) })

	type result struct {
		shown string
		err   error
	}
	all := areas()
	results := make([]chan result, len(all))
	for i, a := range all {
		results[i] = make(chan result, 1)
		go func() {
			w := &world{ctx: limited, probe: probe}
			shown, err := w.run(filepath.Join(dir, strconv.Itoa(i)), environ, a.check)
			results[i] <- result{shown, err}
		}()
	}
	passed = true
	for i, a := range all {
		r := <-results[i]
		switch {
		case ctx.Err() != nil: // the rest are only awaited, so that the folder can go
		case r.err != nil:
			passed = false
			printLine(out, "FAIL", a.name, r.err.Error())
		default:
			printLine(out, "ok", a.name, r.shown)
		}
	}
	return passed, nil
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
