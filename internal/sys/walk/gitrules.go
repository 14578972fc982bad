package walk

import "cell/internal/sys/workspace"

// GitRules are git's ignore rules in one folder, for a caller that does its own
// walking. A value never changes, and may be used from several goroutines.
type GitRules struct {
	ws    *workspace.Workspace
	rules rules
}

// GitRulesAbove returns the rules that root inherits. Enter adds root's own.
func GitRulesAbove(ws *workspace.Workspace, root string) GitRules {
	return GitRules{ws, rulesAbove(ws, root, true)}
}

// Enter returns the rules inside dir. has reports whether dir has an entry of a given name.
func (g GitRules) Enter(dir string, has func(name string) bool) GitRules {
	return GitRules{g.ws, g.rules.enter(g.ws, File{Path: dir, Real: dir}, has)}
}

// Ignores judges an entry of the folder.
func (g GitRules) Ignores(path string, isDir bool) bool { return g.rules.ignores(path, isDir) }

// Fingerprint stays the same for as long as the rules do.
func (g GitRules) Fingerprint() uint32 { return g.rules.fingerprint }
