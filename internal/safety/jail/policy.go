package jail

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"cell/internal/sys/workspace"
)

// policy is what one command may touch. All else can be read and not written.
type policy struct {
	Work     rawStrings // the workspace and its git folders
	Scratch  bool       // writes to Work are not kept
	Lasting  rawStrings // writes here are kept, even with Scratch or inside Hidden
	Writable rawStrings // temporary folders, caches and jail_writable
	ReadOnly rawStrings // exceptions inside Work and Writable
	Configs  rawStrings // git's, among ReadOnly, of which a command may change a draft
	Pinned   rawStrings // cannot be renamed or removed
	Hidden   rawStrings
	Readable rawStrings // inside Hidden
	// Banned files cannot be made read-only, because they must not exist at all.
	// They are removed once the command has ended.
	Banned rawStrings
	// Overlaid roots look different to the helper than to cell, so the helper guards their repositories.
	Overlaid rawStrings
}

// rawStrings are strings that keep their exact bytes in JSON, since paths and
// variables need not be UTF-8.
type rawStrings []string

func (w rawStrings) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(w))
	for i, word := range w {
		raw[i] = []byte(word)
	}
	return json.Marshal(raw)
}

func (w *rawStrings) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	err := json.Unmarshal(data, &raw)
	for _, word := range raw {
		*w = append(*w, string(word))
	}
	return err
}

// planner returns a function that makes the policy for each command. The writable
// folders are fixed before the first command, so that no command can add to them. The
// paths to protect are looked up afresh each time.
func (o Options) planner() func() policy {
	w := o.Workspace
	shared := map[string]string{} // by root
	settled := sync.OnceValue(func() policy {
		p := policy{Work: slices.Clone(w.Roots()), Scratch: o.Scratch}
		for _, root := range w.Roots() {
			dir := sharedGitFolder(root)
			if dir != "" {
				p.Work, shared[root] = append(p.Work, dir), dir
			}
		}
		p.Writable, p.ReadOnly = o.writable(p.Work)
		if o.overlaid {
			p.Lasting = append(p.Lasting, w.Root)
		}
		if o.Own != "" {
			own, err := workspace.Real(o.Own)
			if err == nil {
				p.Lasting = append(p.Lasting, own)
			}
		}
		return p
	})
	return func() policy {
		p := settled()
		p.ReadOnly = slices.Clone(p.ReadOnly)
		for _, root := range w.Roots() {
			if o.overlaid && root == w.Root && shared[root] == "" {
				p.Overlaid = rawStrings{root}
			} else {
				p.guardRepository(root, shared[root])
			}
		}
		p.Hidden = w.Secrets()
		if w.DataRoot != "" {
			p.Readable = existing(filepath.Join(w.DataRoot, "skills"), w.Output, w.Archives)
		}
		return p
	}
}

// Folders returns those that a command in this jail may write in.
func (o Options) Folders() []string {
	p := o.planner()()
	return slices.Concat(p.Work, p.Writable, p.Lasting)
}

// discards reports whether writes to path are thrown away, or fail for want of an overlay.
func (p policy) discards(path string) bool {
	return p.Scratch && inside(p.Work, path) && !inside(p.Lasting, path)
}

func (p policy) removeBanned() {
	for _, path := range p.Banned {
		_ = os.Remove(path)
	}
}

func existing(paths ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !exists(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// inside reports whether path is one of dirs or below one.
func inside(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return workspace.Within(dir, path) })
}

// outermost drops the paths that others cover.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !inside(kept, path) {
			kept = append(kept, path)
		}
	}
	return kept
}
