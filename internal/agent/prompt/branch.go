package prompt

import (
	"os"
	"path/filepath"
	"strings"

	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// branch names the git branch around dir. It reads HEAD itself, since starting
// git would take longer than the rest of cell's start-up.
func branch(dir string) string {
	repo := workspace.RepositoryOf(dir)
	if repo == "" {
		return ""
	}
	head, err := os.ReadFile(filepath.Join(workspace.GitFolder(repo), "HEAD"))
	if err != nil {
		return ""
	}
	if name, ok := strings.CutPrefix(string(head), "ref: refs/heads/"); ok {
		return text.Excerpt(name, 100)
	}
	return "(detached)"
}
