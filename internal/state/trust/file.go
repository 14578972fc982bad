package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"cell/internal/safety/gate/permit"
	"cell/internal/state/config"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

const (
	userFile    = "~/.claude/settings.json"
	cellFile    = ".cell/config.json"
	largestFile = 1 << 20
)

// file is a settings file as it is now. One that is missing or broken has no settings.
type file struct {
	config.SharedFile
	name string // as it is shown, and recorded
	err  error
}

// fileNames lists the files that count in a workspace.
func fileNames(ws *workspace.Workspace) []string {
	switch ws.Home {
	case "":
		return []string{".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", cellFile}
	case ws.Root: // where the two that are left out are the user's own
		return []string{userFile, ".claude/settings.local.json", ".codex/hooks.json"}
	}
	return []string{userFile, ".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", cellFile}
}

func readFiles(ws *workspace.Workspace) (files []file) {
	for _, name := range fileNames(ws) {
		files = append(files, readFile(ws, name))
	}
	return files
}

func readFile(ws *workspace.Workspace, name string) file {
	f, path := file{name: name}, filepath.Clean(ws.Abs(ws.Root, name))
	data, err := store.ReadRegular(path, largestFile)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return f
	}
	target, _ := workspace.Real(path)
	ownConfig, _ := workspace.Real(config.Path(ws.DataRoot))
	switch {
	case errors.Is(err, store.ErrUnfit):
		f.err = fmt.Errorf("%s is not a regular file of at most 1 MiB", name)
	case err != nil:
		f.err = err
	case target == ownConfig:
	case target != path && ws.Protected(target) != "":
		f.err = fmt.Errorf("%s is a link to a protected file", name)
	default:
		f.SharedFile, f.err = config.ParseShared(name, data, name == cellFile)
	}
	return f
}

func (f file) isUsers() bool { return f.name == userFile }

// hash is of the file's meaning, so that its layout, comments and other keys may change freely.
func (f file) hash() string {
	encoded, _ := json.Marshal(f.Shared) // it has only strings, and numbers that are finite
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// Base returns the folders that the paths in a project's rules start from.
func Base(ws *workspace.Workspace) permit.Base {
	return permit.Base{Project: ws.Root, Dir: ws.Dir, Home: ws.Home}
}

// translate turns rules of this file into the gate's, and names those that cannot be honoured.
func (f file) translate(ws *workspace.Workspace, p config.Permissions) (rules permit.Rules, unhonoured []error) {
	base := Base(ws)
	if f.isUsers() {
		base.Project = filepath.Join(ws.Home, ".claude")
	}
	parse := func(texts []string, kind permit.Kind) permit.List {
		list, errs := permit.ParseList(texts, kind, base)
		unhonoured = append(unhonoured, errs...)
		return list
	}
	rules.Deny, rules.Ask, rules.Allow = parse(p.Deny, permit.Deny), parse(p.Ask, permit.Ask), parse(p.Allow, permit.Allow)
	return rules, unhonoured
}
