package prompt

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// branch names the git branch around dir, and any merge or the like that is
// unfinished. It reads the files itself, since starting git
// would take longer than the rest of cell's start-up.
func branch(dir string) string {
	repo := workspace.RepositoryOf(dir)
	if repo == "" {
		return ""
	}
	head, err := os.ReadFile(filepath.Join(workspace.GitFolder(repo), "HEAD"))
	if err != nil {
		return ""
	}
	name := "(detached)"
	if ref, ok := strings.CutPrefix(string(head), "ref: refs/heads/"); ok {
		name = text.Excerpt(ref, 100)
	}
	for _, unfinished := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(workspace.GitFolder(repo), unfinished[0])); err == nil {
			return name + ", in the middle of a " + unfinished[1]
		}
	}
	return name
}

// topLevel says what the workspace's root holds, which spares the model its first ls.
func topLevel(ws *workspace.Workspace) string {
	const mostRead, mostBytes = 500, 500
	dir, err := os.Open(ws.Root)
	if err != nil {
		return ""
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostRead)
	// Dot files come last, since they say the least.
	order := func(e fs.DirEntry) string { return strings.Replace(e.Name()[:1], ".", "\xff", 1) + e.Name()[1:] }
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(order(a), order(b)) })

	var names []string
	size := 0
	for _, e := range entries {
		if e.Name() == ".git" || ws.Protected(filepath.Join(ws.Root, e.Name())) != "" {
			continue
		}
		name := untrusted.Attribute(untrusted.Printable(text.Excerpt(e.Name(), 60)))
		if e.IsDir() {
			name += "/"
		}
		size += len(name) + 2
		if size > mostBytes {
			names = append(names, "and more")
			break
		}
		names = append(names, name)
	}
	where := "Top level"
	if ws.Root != ws.Dir {
		where += " of the repository, " + ws.Root
	}
	return where + ", when this began: " + cmp.Or(untrusted.Filter(strings.Join(names, ", ")), "nothing") + "\n"
}
