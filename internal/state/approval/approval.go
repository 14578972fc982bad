// Package approval keeps what a person has approved in one workspace: allow
// rules, and the project's MCP servers. Its files are in the data root, where
// neither a repository nor a model can add to them.
package approval

import (
	"path/filepath"
	"slices"

	"cell/internal/sys/workspace"
)

// Store is the approvals of one workspace.
type Store struct {
	rules   table[[]string]
	servers table[string] // the SHA-256 of the approved .mcp.json
}

// For touches nothing on disk.
func For(ws *workspace.Workspace) Store { return open(ws.DataRoot, workspace.Fold(ws.Root)) }

func open(dataRoot, workspace string) Store {
	return Store{
		rules:   table[[]string]{filepath.Join(dataRoot, "rules.json"), "allow", workspace},
		servers: table[string]{filepath.Join(dataRoot, "mcp-approvals.json"), "approved", workspace},
	}
}

// Rules returns the allow rules.
func (s Store) Rules() ([]string, error) { return s.rules.get() }

// AddRules saves the rules that are not there yet.
func (s Store) AddRules(added ...string) error {
	return s.rules.update(func(rules []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(rules, added...))))
	})
}

// RemoveRule drops a rule, if it is there.
func (s Store) RemoveRule(removed string) error {
	return s.rules.update(func(rules []string) []string {
		return slices.DeleteFunc(rules, func(rule string) bool { return rule == removed })
	})
}

// ServersApproved reports whether the .mcp.json with this hash was approved.
func (s Store) ServersApproved(hash string) (bool, error) {
	approved, err := s.servers.get()
	return err == nil && approved == hash, err
}

// ApproveServers approves the .mcp.json with this hash, in place of any other.
func (s Store) ApproveServers(hash string) error {
	return s.servers.update(func(string) string { return hash })
}
