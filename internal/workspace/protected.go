package workspace

import (
	"path/filepath"
	"strings"
)

// secret is a file or a tree that no tool may touch.
type secret struct{ path, what string }

func (w *Workspace) findSecrets() []secret {
	return []secret{{w.DataRoot, "cell's own data folder"}}
}

// Protected says what a resolved path is if tools may not read it, and returns
// "" if they may. It touches no file, so a walk can ask about every entry.
func (w *Workspace) Protected(path string) string {
	if Within(w.Output, path) || w.DataRoot != "" && Within(filepath.Join(w.DataRoot, "skills"), path) {
		return ""
	}
	return w.ProtectedFromWrites(path)
}

// ProtectedFromWrites is [Workspace.Protected] for changes.
func (w *Workspace) ProtectedFromWrites(path string) string {
	for _, s := range w.secrets {
		if Within(s.path, path) {
			return s.what
		}
	}
	return ""
}

// IsEnvFile reports whether path is a .env file that may hold real secrets,
// unlike .env.example and its like.
func IsEnvFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if name != ".env" && !strings.HasPrefix(name, ".env.") {
		return false
	}
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist", ".defaults", ".schema", ".tpl", ".tmpl":
		return false
	}
	return true
}
