package jail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"cell/internal/sys/proc"
)

// Status is what [Probe] found.
type Status struct {
	Level Level
	Text  string // one line: what is in force, or why nothing is
}

const probeTime = 10 * time.Second

// Probe finds the best level that holds here, by running a command in it.
// CELL_JAIL=landlock or CELL_JAIL=none in environ caps the level.
func Probe(environ []string) Status {
	best, why := Full, ""
	limit := proc.Getenv(environ, "CELL_JAIL")
	switch limit {
	case "":
	case "landlock":
		best, why = Partial, "CELL_JAIL=landlock; unset it to get the whole jail"
	case "none":
		return Status{None, "no jail: CELL_JAIL=none; unset it to get one"}
	default:
		return Status{None, fmt.Sprintf("no jail: CELL_JAIL is %q; set it to landlock or none, or unset it", limit)}
	}
	for _, level := range levels() {
		if level > best {
			continue
		}
		err := try(level)
		if err == nil {
			text := describe(level) + "; seen to block a write outside and the read of a secret"
			if why != "" {
				text += " (" + why + ")"
			}
			return Status{level, text}
		}
		if why != "" {
			why += "; "
		}
		why += explain(level, err)
	}
	if why == "" {
		why = "this system has none; on Windows, run cell in WSL 2 to get one"
	}
	return Status{None, "no jail: " + why}
}

func try(level Level) error {
	dir, err := os.MkdirTemp("", "cell-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	work, secret := filepath.Join(dir, "work"), filepath.Join(dir, "secret")
	if err := errors.Join(os.Mkdir(work, 0o700), os.WriteFile(secret, []byte("secret\n"), 0o600)); err != nil {
		return err
	}
	runner := newRunner(level, false, func() policy { return policy{Work: rawStrings{work}, Hidden: rawStrings{secret}} })
	defer runner.Close()
	defer time.AfterFunc(probeTime, func() { _ = runner.Close() }).Stop()

	const script = `echo >../outside; read line <../secret; echo "saw:$line" >inside`
	process, err := runner.Start(proc.Spec{Argv: []string{"/bin/sh", "-c", script}, Dir: work})
	if err != nil {
		return err
	}
	if _, err := process.Wait(); err != nil {
		return err
	}
	seen := string(readRegular(filepath.Join(work, "inside")))
	switch {
	case exists(filepath.Join(dir, "outside")):
		return errors.New("a write outside the jail went through")
	case seen == "":
		return errors.New("a command in the jail could not write to its workspace")
	case seen != "saw:\n":
		return errors.New("a command in the jail could read a secret")
	}
	return nil
}
