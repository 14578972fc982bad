package config

import (
	"slices"
	"strings"
)

// Shared is all that cell takes from a settings file that is not its own config.json: a
// repository's, or another agent's. Its JSON holds all of its meaning.
type Shared struct {
	Hooks           Hooks       `json:"hooks,omitempty"`
	DisableAllHooks bool        `json:"disableAllHooks,omitempty"`
	Permissions     Permissions `json:"permissions,omitzero"`
	// Allow and Deny are rules in cell's own form.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// Permissions are rules in Claude Code's form.
type Permissions struct {
	Allow []string `json:"allow,omitempty"`
	Ask   []string `json:"ask,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// Empty reports that there is nothing to apply.
func (s Shared) Empty() bool {
	p := s.Permissions
	return !s.DisableAllHooks && len(s.Hooks)+len(p.Allow)+len(p.Ask)+len(p.Deny)+len(s.Allow)+len(s.Deny) == 0
}

// SharedFile is a file's [Shared] settings, and what else it holds.
type SharedFile struct {
	Shared
	// Refused are the keys that would set a provider, a key command or the mode.
	Refused []string
	// Unread are the other keys that cell does not take from such a file.
	Unread []string
	// Ignored names each hook and value that is not honoured, with its place in the file.
	Ignored []string
}

// ParseShared reads such a file. Only one in cell's own format has rules in cell's own form.
func ParseShared(name string, data []byte, ownFormat bool) (SharedFile, error) {
	d, err := parseConfig(name, data)
	if err != nil {
		return SharedFile{}, err
	}
	top := field{doc: d, v: &d.root}
	permissions := top.get("permissions")
	file := SharedFile{Shared: Shared{Hooks: decodeHooks(top), Permissions: Permissions{
		Allow: permissions.get("allow").list(), Ask: permissions.get("ask").list(), Deny: permissions.get("deny").list(),
	}}}
	top.get("disableAllHooks").flag(&file.DisableAllHooks)
	known := []string{"$schema", "description", "version", "hooks", "disableAllHooks", "permissions"}
	if ownFormat {
		file.Allow, file.Deny = top.get("allow").list(), top.get("deny").list()
		known = append(known, "allow", "deny")
	}
	file.noteOthers(top, known)
	file.noteOthers(permissions, []string{"allow", "ask", "deny"})
	file.Ignored = d.warnings
	return file, nil
}

func (s *SharedFile) noteOthers(object field, known []string) {
	for key, value := range object.members() {
		path := strings.TrimPrefix(value.path, ".")
		switch {
		case slices.Contains(known, key) || len(s.Refused)+len(s.Unread) == maxWarnings:
		case isPersonal(key):
			s.Refused = append(s.Refused, path)
		default:
			s.Unread = append(s.Unread, path)
		}
	}
}

// isPersonal reports a key, of cell's or Claude Code's, for the provider, its credentials or the mode.
func isPersonal(key string) bool {
	return slices.Contains([]string{
		"providers", "provider", "current_provider", "current_model", "compact_provider", "compact_model",
		"fallback_models", "base", "key", "key_command", "proxy",
		"sandbox_mode", "autoallow", "jail_network", "jail_writable",
		"model", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "defaultMode", "sandbox",
	}, key)
}
