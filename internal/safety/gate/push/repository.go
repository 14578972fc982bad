package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/sys/proc"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// gitTime bounds one call of git, which would wait for ever on a FIFO.
const gitTime = 10 * time.Second

// repository is what git, outside the jail, finds from one folder.
type repository struct {
	dir      string
	environ  []string
	writable []string // by jailed commands
	path     string   // PATH without those folders
	program  string

	top                string              // of the work tree
	own, common, hooks string              // git's folders
	config             map[string][]string // by key
	files              []string            // that settings come from, or would if they existed
}

func (in Inspector) open(ctx context.Context, dir string) (*repository, error) {
	r := &repository{dir: dir, environ: in.Environ, writable: in.Jail.Writable(), config: map[string][]string{}}
	folders := slices.DeleteFunc(filepath.SplitList(proc.Getenv(in.Environ, "PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder) || r.changeable(folder)
	})
	r.path = strings.Join(folders, string(filepath.ListSeparator))
	for _, folder := range folders {
		if program, err := exec.LookPath(filepath.Join(folder, "git")); err == nil {
			r.program = program
			break
		}
	}
	if r.program == "" {
		return nil, errors.New("git is not on PATH, outside the folders where the agent can write")
	}
	// The second line is the way up to the top of the work tree, where git's relative paths start.
	out, err := r.git(ctx, "rev-parse", "--absolute-git-dir", "--show-cdup", "--git-common-dir", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, errors.New("it does not run in a work tree")
	}
	dir = resolve(dir)
	r.own, r.common, r.hooks = resolve(lines[0]), resolve(from(dir, lines[2])), from(dir, lines[3])
	r.top = from(dir, lines[1])
	return r, r.readConfig(ctx, in.Workspace)
}

func (r *repository) readConfig(ctx context.Context, ws *workspace.Workspace) error {
	out, err := r.git(ctx, "config", "--list", "--show-origin", "-z")
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		r.config[key] = append(r.config[key], value)
		file, isFile := strings.CutPrefix(fields[0], "file:")
		if !isFile {
			continue
		}
		file = from(r.top, file)
		r.files = append(r.files, file)
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			r.files = append(r.files, filepath.Clean(ws.Abs(filepath.Dir(file), value)))
		}
	}
	return err
}

func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.program, args...)
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, append(slices.Clone(r.environ), "PATH="+r.path), &complaint
	out, err := cmd.Output()
	if err != nil {
		why := cmp.Or(strings.TrimSpace(complaint.String()), err.Error())
		return "", fmt.Errorf("git %s failed: %s", args[0], text.Excerpt(why, 200))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (r *repository) setting(key string) string {
	values := r.config[key]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

func (r *repository) enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(r.setting(key)))
}

// defaultRemote is where a push goes that names no remote.
func (r *repository) defaultRemote(ctx context.Context) string {
	head, _ := r.git(ctx, "symbolic-ref", "-q", "HEAD") // which fails on no branch
	branch := "branch." + strings.TrimPrefix(head, "refs/heads/")
	fallback := "origin"
	if all, _ := r.git(ctx, "remote"); !strings.Contains(all, "\n") {
		fallback = cmp.Or(all, fallback) // a lone remote, whatever its name
	}
	return cmp.Or(r.setting(branch+".pushremote"), r.setting("remote.pushdefault"),
		r.setting(branch+".remote"), fallback)
}

// pushURLs returns all of a remote's URLs, after any insteadOf.
func (r *repository) pushURLs(ctx context.Context, remote string) []string {
	if out, err := r.git(ctx, "remote", "get-url", "--push", "--all", "--", remote); err == nil {
		return strings.Split(out, "\n")
	}
	if len(r.config["remote."+remote+".url"])+len(r.config["remote."+remote+".pushurl"]) > 0 {
		return nil // get-url knows only the remotes of the repository's own config
	}
	return []string{cmp.Or(r.rewrite(remote, ".pushinsteadof"), r.rewrite(remote, ".insteadof"), remote)}
}

// rewrite applies the longest url.BASE.insteadOf that matches, or returns "".
func (r *repository) rewrite(address, suffix string) (rewritten string) {
	longest := -1
	for key, prefixes := range r.config {
		base, isURL := strings.CutPrefix(key, "url.")
		base, matches := strings.CutSuffix(base, suffix)
		for _, prefix := range prefixes {
			if isURL && matches && strings.HasPrefix(address, prefix) && len(prefix) > longest {
				rewritten, longest = base+address[len(prefix):], len(prefix)
			}
		}
	}
	return rewritten
}

// changeable reports whether a jailed command could change what path leads to.
func (r *repository) changeable(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		real := resolve(path)
		holds := func(dir string) bool { return workspace.Within(dir, real) }
		if path == "/proc" || slices.ContainsFunc(r.writable, holds) { // /proc/self/cwd leads elsewhere for git
			return true
		}
	}
	return false
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func resolve(path string) string {
	real, _ := workspace.Real(path)
	return cmp.Or(real, path)
}
