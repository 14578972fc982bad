package workspace

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Private returns the workspace of an agent that works on its own view of this
// one, which is at tree. A path into the real root leads into the view instead,
// and whatever is protected in the one is protected in the other.
//
// mounted says that commands find the view at the real root's path, and not at tree.
func (w *Workspace) Private(tree string, mounted bool) *Workspace {
	private := *w
	private.origin, private.mounted = w, mounted
	private.Root, private.Dir = tree, reroot(w.Dir, w.Root, tree)
	return &private
}

// Origin returns the workspace that a private one is a view of. Any other is its own origin.
func (w *Workspace) Origin() *Workspace {
	if w.origin == nil {
		return w
	}
	return w.origin
}

// Original returns the path in [Workspace.Origin] that a resolved path stands for.
func (w *Workspace) Original(path string) string {
	if w.origin == nil {
		return path
	}
	return reroot(path, w.Root, w.origin.Root)
}

// InCommands returns text with its paths as the agent's commands know them.
func (w *Workspace) InCommands(text string) string {
	if !w.mounted {
		return text
	}
	return strings.ReplaceAll(text, w.Root, w.origin.Root)
}

// intoView is the reverse of Original.
func (w *Workspace) intoView(path string) string {
	if w.origin == nil || Within(w.Root, path) || Within(w.DataRoot, path) && !Within(w.DataRoot, w.origin.Root) {
		return path
	}
	return reroot(path, w.origin.Root, w.Root)
}

// follow is [Real], except that a link into the real root leads on in the view.
func (w *Workspace) follow(path string) (string, error) {
	real, err := Real(w.intoView(path))
	for links := 0; err == nil && links < maxLinks && w.intoView(real) != real; links++ {
		real, err = Real(w.intoView(real))
	}
	return real, err
}

func reroot(path, from, to string) string {
	if !Within(from, path) {
		return path
	}
	return to + path[len(from):]
}

// mountFolder is where a jail keeps a mounted view. It exists only in that jail,
// so cell reaches it through a descriptor: /proc/PID/fd/N/….
const mountFolder = "/dev/.cell"

// isDoor reports whether a link is such a descriptor. Following it by name would lead nowhere.
func isDoor(link, target string) bool {
	return target == mountFolder && filepath.Dir(link) == "/proc/"+strconv.Itoa(os.Getpid())+"/fd"
}

// behindDoor reports whether a resolved path may be in a mounted view.
func behindDoor(slashed string) bool {
	parts := strings.SplitN(slashed, "/", 6)
	return len(parts) == 6 && parts[1] == "proc" && parts[3] == "fd"
}
