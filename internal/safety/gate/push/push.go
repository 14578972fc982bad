// Package push finds out where a git push would go, and whether it could run
// anything that a jailed command has written. A push needs the user's
// credentials, so it is the one command that a rule may let out of the jail.
package push

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/workspace"
)

// Jail is what an [Inspector] must know of the jail.
type Jail interface {
	// Writable returns the folders that a jailed command may write in.
	Writable() []string
	// Busy reports whether something is still running in it.
	Busy() bool
}

// Inspector looks at the pushes of one agent.
type Inspector struct {
	Workspace *workspace.Workspace
	Environ   []string
	Jail      Jail
}

// Push is what a line would do.
type Push struct {
	URLs    []string // without passwords; none if they cannot be told
	Caution string   // why a person must be asked whatever the rules say
	Env     []string // variables that hold git to the repository and programs that were inspected
}

// Inspect reads the repository's settings. It runs no hook and uses no network.
func (in Inspector) Inspect(ctx context.Context, l Line) Push {
	if l.unread {
		return Push{Caution: l.caution}
	}
	r, err := in.open(ctx, l.dir)
	if err != nil {
		return Push{Caution: err.Error()}
	}
	remote := cmp.Or(l.target, r.defaultRemote(ctx))
	urls := r.pushURLs(ctx, remote)
	p := Push{Env: []string{"CDPATH="}}
	for _, address := range urls {
		p.URLs = append(p.URLs, withoutPassword(address))
	}
	foreign := in.foreignCode(r, urls)
	if foreign == "" {
		p.Env = append(p.Env, "PATH="+r.path, "GIT_DIR="+r.own, "GIT_COMMON_DIR="+r.common, "GIT_WORK_TREE="+r.top)
	}
	p.Caution = strings.Join(slices.DeleteFunc([]string{l.caution, r.widens(remote), foreign}, isEmpty), "; ")
	// Git replaces the file, and a running command's read-only mount goes with the old one.
	if p.Caution == "" && (l.upstream || r.enabled("push.autosetupremote")) && in.Jail.Busy() {
		p.Caution = "it would replace .git/config, which a command that is still running in the jail could then write"
	}
	return p
}

func isEmpty(text string) bool { return text == "" }

// widens says how the settings make a push do more than its words show.
func (r *repository) widens(remote string) string {
	section := "remote." + remote
	switch {
	case r.enabled(section + ".mirror"), slices.ContainsFunc(r.config[section+".push"], destructive):
		return "by the remote's settings " + destroys
	case r.enabled("submodule.recurse"), r.enabled("push.recursesubmodules"):
		return "it may run git in submodules too"
	case len(r.config[section+".url"]) == 0 && !strings.Contains(remote, "/"):
		return "no remote in git's config has that name" // it may be a folder, or a file in .git/remotes
	}
	return ""
}

// foreignCode says how the push could run something that a jailed command wrote.
func (in Inspector) foreignCode(r *repository, urls []string) string {
	guarded := slices.ContainsFunc(in.Workspace.Roots(), func(root string) bool {
		return resolve(workspace.GitFolder(root)) == r.own
	})
	linked := filepath.Dir(r.own) == filepath.Join(r.common, "worktrees")
	if !guarded || r.common != r.own && !linked {
		return "it is not the workspace's own repository, so the agent may have written its config and hooks"
	}
	if r.hooks != filepath.Join(r.common, "hooks") && r.changeable(r.hooks) {
		return "it would run any hooks in " + r.hooks + ", where the agent can write"
	}
	for _, hook := range []string{"pre-push", "reference-transaction"} {
		if _, err := os.Lstat(filepath.Join(r.hooks, hook)); !errors.Is(err, os.ErrNotExist) {
			return "its " + hook + " hook may run files that the agent wrote"
		}
	}
	if hasLink(filepath.Join(r.common, "refs")) || hasLink(filepath.Join(r.common, "logs")) {
		return "git would write through a link among its refs or their logs, which may lead anywhere"
	}
	for _, file := range r.files {
		own := file == filepath.Join(r.common, "config") || file == filepath.Join(r.own, "config.worktree")
		if !own && r.changeable(file) {
			return "git reads settings from " + file + ", where the agent can write"
		}
	}
	for _, address := range urls {
		path, local := localPath(address)
		if local && (!filepath.IsAbs(path) || r.changeable(path) || r.changeable(path+".git")) {
			return "the agent may have written the hooks of the repository that it goes to"
		}
	}
	return ""
}

// hasLink reports a link at or below dir, or a folder there that cannot be listed.
func hasLink(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		found = found || errors.Is(err, fs.ErrPermission) || err == nil && entry.Type() == fs.ModeSymlink
		return nil
	})
	return found
}

// localPath reports whether git takes address for a folder on this machine.
func localPath(address string) (string, bool) {
	if rest, ok := strings.CutPrefix(address, "file://"); ok {
		path, _ := url.PathUnescape(rest)
		return path, true
	}
	host, _, found := strings.Cut(address, ":")
	return address, !found || strings.Contains(host, "/")
}

func withoutPassword(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil || !strings.HasPrefix(u.Scheme, "http") {
		return address
	}
	u.User = nil // a token may stand for the name as well
	return u.String()
}
