package prompt

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"cell/internal/sys/workspace"
)

// Unread names what else is in a project's .claude and .codex folders: features that
// cell lacks, such as output styles, and files that only a hook or a skill uses.
// It also names the user's own hooks and prompts for Codex.
func Unread(w *workspace.Workspace) (names []string) {
	if w.Root == w.Home { // there, the folders are full of those programs' own state
		return nil
	}
	for folder, read := range map[string][]string{
		".claude": {"CLAUDE.md", "agents", "commands", "hooks", "rules", "settings.json", "settings.local.json", "skills"},
		".codex":  {"hooks", "hooks.json"},
	} {
		entries, _ := os.ReadDir(filepath.Join(w.Root, folder)) // most projects have neither
		for _, entry := range entries {
			if !slices.Contains(read, entry.Name()) {
				names = append(names, path.Join(folder, entry.Name()))
			}
		}
	}
	for _, name := range []string{".codex/hooks.json", ".codex/prompts"} {
		if _, err := os.Stat(filepath.Join(w.Home, name)); err == nil && w.Home != "" {
			names = append(names, "~/"+name)
		}
	}
	slices.Sort(names)
	return names
}
