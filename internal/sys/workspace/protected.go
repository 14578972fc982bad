package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// secret is a file or a tree that no tool may touch.
type secret struct{ path, what string }

const (
	ownData     = "cell's own data folder"
	credentials = "a credential store"
	privateKey  = "it may be a private key"
	gitControls = "git's config and hooks hold credentials and run programs"
)

// findSecrets resolves the fixed list, since each may be a link into a
// repository of dotfiles, where it must be protected too.
func (w *Workspace) findSecrets() []secret {
	var found []secret
	add := func(path, what string) {
		if real, err := Real(path); err == nil {
			found = append(found, secret{real, what})
		}
	}
	addWithLinks := func(dir, what string, open func(name string) bool) {
		add(dir, what)
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.Type()&os.ModeSymlink != 0 && !open(e.Name()) {
				add(filepath.Join(dir, e.Name()), what)
			}
		}
	}
	if w.DataRoot != "" {
		addWithLinks(w.DataRoot, ownData, func(name string) bool {
			return slices.Contains(openFolders(), name) || filepath.Ext(name) == ".md"
		})
	}
	if w.Home == "" {
		return found
	}
	addWithLinks(filepath.Join(w.Home, ".ssh"), privateKey, publicSSHFile)
	for _, name := range []string{
		".gnupg", ".aws/credentials", ".aws/config", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
		".config/gh/hosts.yml", ".docker/config.json", ".kube/config", ".m2/settings.xml", ".gradle/gradle.properties",
	} {
		if real, err := realUnder(w.Home, split(name), name); err == nil {
			found = append(found, secret{real, credentials})
		}
	}
	return found
}

// openFolders are those of the data root that hold the user's words for the model.
func openFolders() []string { return []string{"skills", "commands", "agents"} }

// publicSSHFile reports whether a file in ~/.ssh is known not to be a key. All others
// are protected, since a key can have any name.
func publicSSHFile(name string) bool {
	return name == "config" || name == "authorized_keys" || strings.HasPrefix(name, "known_hosts") ||
		strings.HasSuffix(name, ".pub")
}

// Protected says what a resolved path is if tools may not read it, and returns
// "" if they may. It is cheap enough for a walk to ask about every entry.
func (w *Workspace) Protected(path string) string { return w.protected(path, false) }

// Unreadable is [Workspace.Protected], and also names a path that a deny rule keeps
// from the file tools. The jail does not hide such a path, and undo still records it.
func (w *Workspace) Unreadable(path string) string {
	what := w.Protected(path)
	if what == "" && w.Denied != nil && w.Denied(w.Original(path)) {
		return "a deny rule names it"
	}
	return what
}

// ProtectedFromWrites is [Workspace.Protected] for changes.
func (w *Workspace) ProtectedFromWrites(path string) string { return w.protected(path, true) }

func (w *Workspace) protected(path string, writing bool) string {
	if w.origin != nil {
		return w.origin.protected(w.Original(path), writing)
	}
	for _, s := range w.secrets() {
		if Within(s.path, path) && (writing || !w.readable(s, path)) {
			return s.what
		}
	}
	slashed := filepath.ToSlash(Fold(path))
	inProc := strings.HasPrefix(slashed[len(filepath.VolumeName(slashed)):], "/proc/") // Git Bash has one too
	switch {
	case controlsGit(slashed, writing):
		return gitControls
	case inProc && (strings.HasSuffix(slashed, "/environ") || strings.HasSuffix(slashed, "/mem")):
		return "a process's environment holds keys"
	case inProc && behindDoor(slashed):
		return "a child agent's own workspace"
	case slices.ContainsFunc(w.globs, func(g glob) bool { return g.covers(slashed) }):
		return "it is in protected_paths"
	}
	return ""
}

// readable reports whether path is one of the harmless parts of a secret tree.
func (w *Workspace) readable(s secret, path string) bool {
	switch s.what {
	case ownData:
		return Within(w.Output, path) || Within(w.Archives, path) ||
			slices.ContainsFunc(openFolders(), func(name string) bool { return Within(filepath.Join(w.DataRoot, name), path) })
	case privateKey:
		if path != s.path {
			return publicSSHFile(filepath.Base(path))
		}
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	return false
}

// controlsGit reports whether a path is the config or hooks of a repository, a
// submodule or a worktree; or, for a write, a file that says where those are.
func controlsGit(slashed string, writing bool) bool {
	_, inside, ok := strings.Cut(slashed, "/.git/")
	if !ok {
		return writing && strings.HasSuffix(slashed, "/.git")
	}
	parts := strings.Split(inside, "/")
	if parts[0] != "modules" && parts[0] != "worktrees" {
		parts = parts[:1] // further down, these are only the names of branches
	}
	return slices.ContainsFunc(parts, func(name string) bool {
		return name == "config" || name == "config.worktree" || name == "hooks" || writing && name == "commondir"
	})
}

// Secrets returns the resolved paths that exist now and that a jail must hide.
// Git's own files are not among them, since git must read those.
func (w *Workspace) Secrets() []string {
	var paths []string
	for _, s := range w.findSecrets() {
		if _, err := os.Lstat(s.path); err == nil {
			paths = append(paths, s.path)
		}
	}
	for _, g := range w.globs {
		paths = append(paths, g.existing(w.Roots())...)
	}
	slices.Sort(paths)
	var outermost []string
	for _, path := range paths {
		if !slices.ContainsFunc(outermost, func(dir string) bool { return Within(dir, path) }) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// IsEnvFile reports whether path is a .env file that may hold real secrets,
// unlike .env.example and its like.
func IsEnvFile(path string) bool {
	name := filepath.Base(path)
	if name[0] != '.' { // a walk asks about every file
		return false
	}
	name = strings.ToLower(name)
	if name != ".env" && !strings.HasPrefix(name, ".env.") {
		return false
	}
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist", ".defaults", ".schema", ".tpl", ".tmpl":
		return false
	}
	return true
}
