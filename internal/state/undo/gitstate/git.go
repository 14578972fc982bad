package gitstate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cell/internal/sys/proc"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

var (
	errNoGit    = errors.New("git is not on PATH")
	errTooLarge = errors.New("the objects take more than 64 MiB")
)

// gitError is the failure of a git command.
type gitError struct{ command, message string }

func (e *gitError) Error() string { return "git " + e.command + ": " + e.message }

// git runs plumbing on a repository's objects. It does so from an empty git folder of its own, so that no config,
// hook or attribute of the repository or the user is read, and nothing that they name can be run.
type git struct {
	l       *layout
	program string
	scratch string
	environ []string
	idSize  int
}

// FindGit looks on PATH, but not in the work tree, where the model could have put a program of that name.
func FindGit(root string, environ []string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	for _, dir := range filepath.SplitList(proc.Getenv(environ, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		program, err := exec.LookPath(filepath.Join(dir, "git"))
		if err != nil {
			continue
		}
		realDir, dirErr := filepath.EvalSymlinks(dir)
		realProgram, err := filepath.EvalSymlinks(program)
		if dirErr == nil && err == nil && !workspace.Within(root, realDir) && !workspace.Within(root, realProgram) {
			return program, nil
		}
	}
	return "", errNoGit
}

func (r *Repo) newGit(l *layout) (*git, error) {
	program, err := FindGit(r.root, r.environ)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "cell-git-")
	if err != nil {
		return nil, err
	}
	g := &git{l: l, program: program, scratch: scratch, idSize: l.idSize()}
	g.environ = []string{
		"GIT_DIR=" + scratch, "GIT_OBJECT_DIRECTORY=" + l.shared.path("objects"), "HOME=" + scratch,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=0", "LC_ALL=C",
		"GIT_AUTHOR_NAME=cell", "GIT_AUTHOR_EMAIL=cell@localhost",
		"GIT_COMMITTER_NAME=cell", "GIT_COMMITTER_EMAIL=cell@localhost",
		"PATH=" + filepath.Dir(program), "SYSTEMROOT=" + proc.Getenv(r.environ, "SYSTEMROOT"),
	}
	files := map[string]string{headName: symbolic + branchPrefix + "none\n"}
	if g.idSize == 32 {
		files["config"] = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	if shallow := l.shared.line("shallow"); shallow != "" {
		files["shallow"] = shallow + "\n"
	}
	err = os.Mkdir(filepath.Join(scratch, "refs"), 0o700)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(scratch, name), []byte(content), 0o600))
	}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *git) close() { os.RemoveAll(g.scratch) }

// useShield lets git also read the objects in a folder that [Repo.Shield] made.
func (g *git) useShield(name string) {
	if name != "" {
		g.environ = append(g.environ, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(g.l.shared.path(name)))
	}
}

// run returns what a command prints, or errTooLarge if that is more than a blob can hold.
func (g *git) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	// A damaged repository can make git wait for ever, as when an object is a FIFO.
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	settings := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(limited, g.program, append(settings, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = g.scratch, g.environ, bytes.NewReader(input), &complaint
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	output, err := io.ReadAll(io.LimitReader(pipe, maxBlob+1))
	if len(output) > maxBlob {
		cancel()
	}
	err = errors.Join(err, cmd.Wait())
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(output) > maxBlob:
		return nil, errTooLarge
	case err != nil:
		return nil, &gitError{args[0], text.Excerpt(strings.TrimSpace(complaint.String()+" "+err.Error()), 200)}
	}
	return output, nil
}

// joinIndex returns a split index as a single file.
func (g *git) joinIndex(ctx context.Context, index []byte) ([]byte, error) {
	// Git works on a copy, and looks for the shared part beside it.
	joined := filepath.Join(g.scratch, "index")
	entries, err := g.l.own.list(".")
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			data, readErr := g.l.own.read(entry.Name())
			err = errors.Join(err, readErr, os.WriteFile(filepath.Join(g.scratch, entry.Name()), data, 0o600))
		}
	}
	if err := errors.Join(err, os.WriteFile(joined, index, 0o600)); err != nil {
		return nil, err
	}
	if _, err := g.run(ctx, nil, "update-index", "--no-split-index"); err != nil {
		return nil, err
	}
	return os.ReadFile(joined)
}
