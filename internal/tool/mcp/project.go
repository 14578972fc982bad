package mcp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cell/internal/state/config"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// ProjectFile is where a project lists its servers, in the workspace's root.
const ProjectFile = ".mcp.json"

const maxProjectFile = 256 << 10

// Project is a project's file as it was when read. What is shown, approved and
// started all comes from that one reading.
type Project struct {
	Servers map[string]config.MCPServer
	Hash    string
}

// LoadProject reads the workspace's file. One that is missing or bad has no servers.
func LoadProject(ws *workspace.Workspace) (p Project, warnings []string, err error) {
	path := filepath.Join(ws.Root, ProjectFile)
	data, err := store.ReadRegular(path, maxProjectFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return p, nil, nil
	case errors.Is(err, store.ErrUnfit):
		return p, nil, fmt.Errorf("%s must be a regular file of at most 256 KiB", path)
	case err != nil:
		return p, nil, err
	}
	p.Hash = fmt.Sprintf("%x", sha256.Sum256(data))
	p.Servers, warnings, err = config.ParseMCPServers(path, data)
	// Names go into the tool's description before anyone has approved them.
	for name := range p.Servers {
		if len(name) > 64 || name == "" ||
			strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.@ ") != "" {
			warnings = append(warnings, fmt.Sprintf("%s: the server %.70q is left out; name it with up to 64 ASCII letters, "+
				"digits, spaces and -_.@", path, name))
			delete(p.Servers, name)
		}
	}
	return p, warnings, err
}

// Review is what a person must see to approve the file, one server a line.
// Variables are not expanded, so it shows which of them a server would get.
func (p Project) Review() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(p.Servers)) {
		s := p.Servers[name]
		words := slices.Concat(settings(s.Env, "="), []string{s.Command}, s.Args)
		if s.Command == "" {
			words = slices.Concat([]string{s.URL}, settings(s.Headers, ": "), signInWords(s.OAuth))
		}
		for i, word := range words {
			if quoted := strconv.Quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
				words[i] = quoted
			}
		}
		lines = append(lines, name+": "+strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func signInWords(o config.MCPOAuth) []string {
	table := map[string]string{
		"clientId": o.ClientID, "clientSecret": o.ClientSecret,
		"clientMetadataUrl": o.ClientMetadataURL, "scopes": o.Scopes,
	}
	maps.DeleteFunc(table, func(_, value string) bool { return value == "" })
	return settings(table, "=")
}

func settings(table map[string]string, between string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		value := table[name]
		secret := slices.ContainsFunc([]string{"key", "token", "secret", "password", "authorization", "cookie"},
			func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
		if secret && !strings.Contains(value, "${") {
			value = "***"
		}
		words = append(words, name+between+value)
	}
	return words
}
