package approval

import (
	"path/filepath"

	"cell/internal/state/config"
)

// Trusted is what /trust has shown and recorded, of a workspace or of the user's own files.
type Trusted struct {
	// Files are the settings files, by the names under which they are shown.
	Files map[string]TrustedFile `json:"files,omitempty"`
	// Imports are the files outside the workspace that its instructions may import.
	Imports []string `json:"imports,omitempty"`
	// Tools are the allowed-tools of its command files, by path.
	Tools map[string][]string `json:"tools,omitempty"`
}

// TrustedFile is one settings file as it was trusted.
type TrustedFile struct {
	Hash string `json:"hash"` // the SHA-256 of Settings, as JSON
	// Settings are kept so that their restrictions outlast an edit of the file.
	Settings config.Shared `json:"settings"`
	// Scripts has a hash of each file that its hooks run, by path.
	Scripts map[string]string `json:"scripts,omitempty"`
}

// Trust is where one [Trusted] is kept.
type Trust struct{ row table[Trusted] }

// Trust returns the workspace's.
func (s Store) Trust() Trust { return s.trustOf(s.rules.workspace) }

// UserTrust returns the one for the user's own files, which all workspaces share.
func (s Store) UserTrust() Trust { return s.trustOf("user") }

func (s Store) trustOf(key string) Trust {
	return Trust{table[Trusted]{filepath.Join(filepath.Dir(s.rules.path), "trust.json"), "trusted", key}}
}

// Get returns what is recorded.
func (t Trust) Get() (Trusted, error) { return t.row.get() }

// Set records trusted in place of what was there.
func (t Trust) Set(trusted Trusted) error {
	return t.row.update(func(Trusted) Trusted { return trusted })
}
