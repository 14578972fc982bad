package config

import (
	"os"
	"path/filepath"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

const version = 1

// Root returns the data root: CELL_HOME, else .cell beside the executable if
// that exists, else .cell in the home folder.
func Root(getenv func(string) string, home string) string {
	if dir := getenv("CELL_HOME"); dir != "" {
		// Editors and service files pass "~" on unexpanded.
		if workspace.FromHome(dir) {
			dir = filepath.Join(home, dir[1:])
		}
		if abs, err := filepath.Abs(dir); err == nil {
			return abs
		}
		return dir
	}
	if exe, err := os.Executable(); err == nil {
		dir := filepath.Join(filepath.Dir(exe), ".cell")
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return filepath.Join(home, ".cell")
}

// Path returns the config file of a data root.
func Path(root string) string { return filepath.Join(root, "config.json") }

// Load reads the settings and writes nothing. A missing file gives the defaults.
func Load(root string) (c *Config, warnings []string, err error) {
	data, err := store.ReadFile(Path(root))
	if err != nil {
		return nil, nil, err
	}
	doc, err := parseConfig(Path(root), data)
	if err != nil {
		return nil, nil, err
	}
	c, err = doc.decode()
	return c, doc.warnings, err
}

// Update locks the file, reads it afresh, calls change, and writes the keys that
// change changed. It writes nothing if there are none, or on any error.
func Update(root string, change func(*Config) error) error { return UpdateThen(root, change, nil) }

// UpdateThen is [Update], followed under the same lock by then, unless that is nil.
// If then fails, the file is put back as it was.
func UpdateThen(root string, change func(*Config) error, then func() error) error {
	path := Path(root)
	return store.UpdateThen(path, then, func(old []byte) ([]byte, error) {
		doc, err := parseConfig(path, old)
		if err != nil {
			return nil, err
		}
		before, err := doc.decode()
		if err != nil {
			return nil, err
		}
		after := before.Clone()
		if err := change(after); err != nil {
			return nil, err
		}
		legacy := doc.legacy()
		if changed, err := doc.patch(before, after); err != nil || !changed {
			return old, err
		}
		if legacy {
			if err := store.WriteFile(path+".bak", old); err != nil {
				return nil, err
			}
		}
		return doc.pack(), nil
	})
}
