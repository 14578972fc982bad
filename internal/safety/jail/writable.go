package jail

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// writable returns the folders besides work that commands may write in, and
// the folders on PATH that lie in a cache and so must be left out.
func (o Options) writable(work []string) (dirs, programs []string) {
	w := o.Workspace
	caches := o.caches()
	wanted := slices.Concat([]string{"/tmp", proc.Getenv(o.Environ, "TMPDIR")}, caches)
	for _, path := range o.Writable {
		path = filepath.Clean(w.Abs(w.Root, path))
		if !exists(path) {
			_ = os.MkdirAll(path, 0o700)
		}
		wanted = append(wanted, path)
	}
	wanted = slices.DeleteFunc(wanted, func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(wanted) // a folder comes before those inside it
	for _, path := range slices.Compact(wanted) {
		real, err := filepath.EvalSymlinks(path)
		open := slices.Concat(work, dirs)
		if err == nil && (inside(open, real) || !linkedFrom(open, path)) {
			dirs = append(dirs, real)
		}
	}
	for i, cache := range caches {
		caches[i], _ = workspace.Real(cache)
	}
	for _, dir := range filepath.SplitList(proc.Getenv(o.Environ, "PATH")) {
		if real, err := filepath.EvalSymlinks(dir); err == nil && inside(caches, real) && !inside(work, real) {
			programs = append(programs, real)
		}
	}
	return dirs, programs
}

// linkedFrom reports whether path passes through a link in one of dirs. An
// earlier command could have put it there, to choose what becomes writable.
func linkedFrom(dirs []string, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil {
			if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err != nil || inside(dirs, parent) {
				return true
			}
		}
	}
	return false
}

// caches lists the build caches, and creates those that an installed tool
// could not create from inside. It names no tool's whole home, where programs
// and start-up scripts live.
func (o Options) caches() (dirs []string) {
	env := func(name string) string { return proc.Getenv(o.Environ, name) }
	home := o.Workspace.Home
	under := func(variable, usual string) string { return cmp.Or(env(variable), filepath.Join(home, usual)) }
	add := func(tool string, paths ...string) {
		installed := tool == "" || slices.ContainsFunc(filepath.SplitList(env("PATH")), func(dir string) bool {
			return exists(filepath.Join(dir, tool))
		})
		for _, path := range paths {
			path = filepath.Clean(path)
			if !filepath.IsAbs(path) || workspace.Within(path, home) {
				continue
			}
			if installed {
				_ = os.MkdirAll(path, 0o700)
			}
			dirs = append(dirs, path)
		}
	}
	add("", under("XDG_CACHE_HOME", ".cache"))
	if runtime.GOOS == "darwin" {
		add("", filepath.Join(home, "Library", "Caches"))
	}
	add("", env("GOCACHE"), env("GOTMPDIR"), env("PIP_CACHE_DIR"), env("UV_CACHE_DIR"), env("YARN_CACHE_FOLDER"),
		env("CCACHE_DIR"), env("CARGO_TARGET_DIR"))

	gopath := filepath.SplitList(under("GOPATH", "go"))[0]
	add("go", cmp.Or(env("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), filepath.Join(gopath, "pkg", "sumdb"))
	add("npm", cmp.Or(env("npm_config_cache"), under("NPM_CONFIG_CACHE", ".npm")))
	add("pnpm", filepath.Join(under("XDG_DATA_HOME", ".local/share"), "pnpm", "store"))
	for _, name := range []string{"registry", "git"} {
		add("cargo", filepath.Join(under("CARGO_HOME", ".cargo"), name))
	}
	for _, name := range []string{"caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp"} {
		add("java", filepath.Join(under("GRADLE_USER_HOME", ".gradle"), name))
	}
	add("java", filepath.Join(home, ".m2", "repository"), filepath.Join(home, ".m2", "wrapper"))
	return dirs
}
