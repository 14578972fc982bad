package gate

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// Saved is the allow rules that hold in one workspace. They are kept in the
// data root, where neither a repository nor a model can add to them.
type Saved struct{ path, workspace string }

// SavedFor touches nothing on disk.
func SavedFor(ws *workspace.Workspace) Saved {
	return Saved{filepath.Join(ws.DataRoot, "rules.json"), workspace.Fold(ws.Root)}
}

const savedVersion = 1

type savedFile struct {
	Version int                 `json:"version"`
	Allow   map[string][]string `json:"allow"` // by the workspace's root
}

func (s Saved) decode(data []byte) (savedFile, error) {
	file := savedFile{Version: savedVersion}
	if len(data) > 0 {
		if err := json.Unmarshal(data, &file); err != nil {
			return file, fmt.Errorf("%s is damaged (%w); mend or delete it", s.path, err)
		}
	}
	return file, store.CheckVersion(s.path, file.Version, savedVersion)
}

// List returns the rules.
func (s Saved) List() ([]string, error) {
	data, err := store.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	file, err := s.decode(data)
	if err != nil {
		return nil, err
	}
	return file.Allow[s.workspace], nil
}

// Add saves rules that are not there yet.
func (s Saved) Add(added ...string) error {
	return s.update(func(rules []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(rules, added...))))
	})
}

// Remove drops a rule, if it is there.
func (s Saved) Remove(removed string) error {
	return s.update(func(rules []string) []string {
		return slices.DeleteFunc(rules, func(r string) bool { return r == removed })
	})
}

func (s Saved) update(change func([]string) []string) error {
	return store.Update(s.path, func(old []byte) ([]byte, error) {
		file, err := s.decode(old)
		if err != nil {
			return nil, err
		}
		if file.Allow == nil {
			file.Allow = map[string][]string{}
		}
		file.Allow[s.workspace] = change(file.Allow[s.workspace])
		return json.MarshalIndent(file, "", "  ")
	})
}
