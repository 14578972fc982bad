package gitstate

import (
	"os"
	"path"
	"slices"
	"strings"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
	remotePrefix = "refs/remotes/"
	symbolic     = "ref: " // starts the value of a ref that names another

	headName  = "HEAD"
	stashRef  = "refs/stash"
	stashLog  = "logs/refs/stash" // holds the list of stashes
	operation = "operation"       // the row that holds the files of a merge, rebase or the like

	// maxStampedRefs is the number of loose refs up to which each is stamped. Beyond it only their folders are,
	// which is enough for git, since it replaces a ref by renaming.
	maxStampedRefs = 100
)

// refFolders hold the refs that are read. Those of remotes only serve to notice a push.
var refFolders = []string{branchPrefix, tagPrefix, "refs/notes/", "refs/replace/", remotePrefix}

// operationFiles and operationFolders are where git keeps a merge, rebase, cherry-pick, revert, am or bisect.
var (
	operationFiles = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD",
		"REBASE_HEAD", "BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES", "BISECT_EXPECTED_REV",
		"BISECT_ANCESTORS_OK", "BISECT_HEAD", "BISECT_FIRST_PARENT",
	}
	operationFolders = []string{"rebase-merge", "rebase-apply", "sequencer", "refs/bisect", "refs/rewritten"}
)

// isID reports whether value is an object's full id.
func isID(value string) bool {
	return (len(value) == 40 || len(value) == 64) && strings.Trim(value, "0123456789abcdef") == ""
}

// isRef reports whether a name and a value make a ref that is recorded.
func isRef(name, value string) bool {
	inFolder := slices.ContainsFunc(refFolders, func(dir string) bool { return strings.HasPrefix(name, dir) })
	plain := path.Clean(name) == name && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == '\\' })
	return (inFolder || name == stashRef) && plain && (isID(value) || strings.HasPrefix(value, symbolic))
}

// readRefs returns the refs that all worktrees share, and the stash's log.
func (l *layout) readRefs() (map[string]string, error) {
	// Loose refs come first: git pack-refs writes packed-refs before it removes them, so none is missed.
	loose := []string{stashRef}
	for _, dir := range refFolders {
		names, err := l.shared.files(path.Clean(dir))
		if err != nil {
			return nil, err
		}
		loose = append(loose, names...)
	}
	refs := map[string]string{}
	source := l.shared
	for _, name := range loose {
		data, err := source.read(name)
		if err != nil {
			return nil, err
		}
		if value := strings.TrimSpace(string(data)); isRef(name, value) {
			refs[name] = value
		}
		if len(loose) > maxStampedRefs {
			source.seen = nil
		}
	}
	packed, err := l.shared.read("packed-refs")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if refs[name] == "" && isRef(name, id) {
			refs[name] = id
		}
	}
	log, err := l.shared.read(stashLog)
	if len(log) > 0 {
		refs[stashLog] = string(log)
	}
	return refs, err
}

// readOwn returns what belongs to this worktree alone, apart from the index: HEAD, and the operation under way.
func (l *layout) readOwn() (map[string]string, error) {
	names := slices.Clone(operationFiles)
	for _, dir := range operationFolders {
		below, err := l.own.files(dir)
		if err != nil {
			return nil, err
		}
		names = append(names, below...)
	}
	if slices.Contains(names, "rebase-apply/applying") {
		names = append(names, "ORIG_HEAD") // git am --abort goes back to it; at other times it is only a hint
	}
	files := map[string]string{}
	for _, name := range names {
		data, err := l.own.read(name)
		if err != nil {
			return nil, err
		}
		if data != nil {
			files[name] = "=" + string(data) // so that an empty file differs from none
		}
	}
	return map[string]string{headName: l.own.line(headName), operation: encodeRows(files)}, nil
}

// resolve returns the id that a ref's value leads to, or "" for a branch with no commit yet.
func resolve(refs map[string]string, value string) string {
	for range 5 {
		if target, ok := strings.CutPrefix(value, symbolic); ok {
			value = refs[target]
		}
	}
	if !isID(value) {
		return ""
	}
	return value
}

// checkedOutElsewhere returns the branches that other worktrees are on, or are rebasing or bisecting.
func (l *layout) checkedOutElsewhere() []raw {
	var dirs []string
	if !l.hasSetting("bare=true") {
		dirs = append(dirs, ".")
	}
	linked, _ := l.shared.list("worktrees")
	for _, entry := range linked {
		dirs = append(dirs, path.Join("worktrees", entry.Name()))
	}
	own, _ := l.own.Stat(".")
	var branches []raw
	for _, dir := range dirs {
		if info, err := l.shared.Stat(dir); err != nil || os.SameFile(info, own) {
			continue
		}
		for _, file := range []string{headName, "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			name := strings.TrimPrefix(l.shared.line(path.Join(dir, file)), symbolic)
			if name != "" && !isID(name) {
				branches = append(branches, raw(branchPrefix+strings.TrimPrefix(name, branchPrefix)))
			}
		}
	}
	return branches
}

// label is what the user calls a ref.
func label(ref raw) string {
	name := strings.ToValidUTF8(string(ref), "?")
	if branch, ok := strings.CutPrefix(name, branchPrefix); ok {
		return "branch " + branch
	}
	if tag, ok := strings.CutPrefix(name, tagPrefix); ok {
		return "tag " + tag
	}
	return name
}
