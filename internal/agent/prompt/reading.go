package prompt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/workspace"
)

// Limits of one reading. A folder's own AGENTS.md is loaded even past them.
const (
	maxHops     = 4
	maxFiles    = 500
	maxMentions = 2000      // each @word costs a look at the disk
	maxTotal    = 256 << 10 // bytes of text
)

// Policy says whether a resolved path outside the workspace may be imported.
type Policy func(path string) bool

// reading gathers instructions, with what they import, and each file only once.
type reading struct {
	Standing
	// What the model has from earlier readings: by resolved path in the system message, and by shown path after it.
	inSystem, delivered    map[string]bool
	files, mentions, total int
}

func newReading(w *workspace.Workspace, policy Policy) *reading {
	return &reading{
		Standing:  Standing{workspace: w, policy: policy, seen: map[string]bool{}, outside: map[string]bool{}},
		delivered: map[string]bool{},
	}
}

// owner is whose a file is. The zero value is the workspace.
type owner struct {
	// folder is where its files may lead without /trust, besides the workspace.
	folder string
	isUser bool
}

func userOf(folder string) owner { return owner{folder, true} }

type sourceKind int

const (
	folderFile  sourceKind = iota // an AGENTS.md or its like
	foundRule                     // which is put off if it has paths
	matchedRule                   // one that was put off, and is now due
	importedFile
)

// source is a file to load, and how the reading came to it.
type source struct {
	path  string // with its links not yet resolved
	owner owner
	kind  sourceKind
	base  string // of a found rule: where its paths start
	from  string // of an import: the importer, as shown
	hops  int
}

// load adds a file and its imports, or notes why not. It returns false only for an empty file.
func (r *reading) load(s source) bool {
	real, err := r.locate(s)
	if err != nil {
		r.leaveOut(s.path, err, false)
		return true
	}
	in := Instructions{Path: r.show(s.path), ImportedBy: s.from}
	if s.kind == importedFile {
		in.Path = r.show(real)
	}
	if r.seen[real] || r.inSystem[real] {
		return true
	}
	body, err := r.read(s, real)
	var globs []string
	if err == nil && (s.kind == foundRule || s.kind == matchedRule) {
		body, globs, in.Ignored, err = parseRule(body)
	}
	if err != nil {
		r.leaveOut(s.path, err, false)
		return true
	}
	body, mentioned := scanMarkdown(body)
	in.Text = strings.TrimSpace(body)
	switch {
	case in.Text == "":
		return false
	case s.kind == foundRule && len(globs) > 0:
		r.Rules = append(r.Rules, Rule{in, globs, s.path, s.base, s.owner})
		return true
	case r.delivered[in.Path]: // but one of its imports may have been trusted since
	case s.kind != folderFile && r.total+len(in.Text) > maxTotal:
		r.leaveOut(s.path, fmt.Errorf("it would take the instructions past %d KiB", maxTotal>>10), false)
		return true
	}
	r.seen[real] = true
	repeats := func(had Instructions) bool { return had.Text == in.Text }
	if !r.delivered[in.Path] && !slices.ContainsFunc(r.Loaded, repeats) {
		r.Loaded = append(r.Loaded, in)
		r.total += len(in.Text)
	}
	r.imports(s, real, mentioned)
	return true
}

func (r *reading) read(s source, real string) (string, error) {
	r.files++
	switch {
	case s.hops > maxHops:
		return "", fmt.Errorf("it is more than %d imports deep", maxHops)
	case s.kind != folderFile && r.files > maxFiles:
		return "", fmt.Errorf("there are over %d files of instructions", maxFiles)
	}
	return readText(real)
}

// locate resolves a file's links, and refuses one that is protected, or outside and not trusted.
func (r *reading) locate(s source) (string, error) {
	w := r.workspace
	real, err := workspace.Real(s.path)
	// The data root is closed to tools, but the user's instructions live there.
	if err == nil && s.owner == userOf(w.DataRoot) && filepath.Dir(real) == w.DataRoot && filepath.Ext(real) == ".md" {
		return real, nil
	}
	real, err = admit(w, s.path)
	switch {
	case err != nil:
		return "", err
	case workspace.IsEnvFile(s.path):
		return "", errors.New("it is a .env file, which may hold secrets")
	case w.Contains(real), s.mayLeadTo(real):
		return real, nil
	}
	r.outside[real] = r.policy(real)
	if !r.outside[real] {
		return "", errors.New("it is outside the workspace; /trust allows it")
	}
	return real, nil
}

// mayLeadTo reports whether a resolved path outside the workspace needs no trust.
func (s source) mayLeadTo(real string) bool {
	name := filepath.Base(s.path)
	inClaude := filepath.Base(filepath.Dir(s.path)) == ".claude"
	switch {
	case s.owner.isUser: // the links in the user's folder are the user's own
		return workspace.Within(s.owner.folder, filepath.Clean(s.path))
	case s.kind == folderFile && (name == "AGENTS.md" || name == "CLAUDE.md" && !inClaude):
		return true // people link these to a shared copy
	}
	return workspace.Within(s.owner.folder, real)
}

// imports loads the files that the importer's @words name.
func (r *reading) imports(importer source, real string, mentioned []string) {
	from := r.show(importer.path)
	for _, word := range mentioned {
		r.mentions++
		if r.mentions == maxMentions+1 {
			why := fmt.Errorf("there are over %d @words, so none from this one on was followed", maxMentions)
			r.LeftOut = append(r.LeftOut, LeftOut{Path: fmt.Sprintf("@%.60s in %s", word, from), Why: why})
		}
		if r.mentions > maxMentions {
			return
		}
		path, found := r.findImport(word, filepath.Dir(importer.path), filepath.Dir(real))
		switch {
		case found:
			r.load(source{path: path, owner: importer.owner, kind: importedFile, from: from, hops: importer.hops + 1})
		case looksLikePath(word):
			// A shared file may name one that only some people keep at home.
			expected := filepath.Ext(path) != ".md" || workspace.FromHome(word)
			r.leaveOut(path, fmt.Errorf("%s imports it, but there is no such file", from), expected)
		}
	}
}

// findImport looks in each folder for the file that a word names, with or without the
// punctuation that follows it.
func (r *reading) findImport(word string, dirs ...string) (path string, found bool) {
	for _, name := range slices.Compact([]string{word, bareName(word)}) {
		for _, dir := range slices.Compact(dirs) {
			path = r.workspace.Abs(dir, name)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return path, true
			}
		}
	}
	return path, false
}

func (r *reading) show(path string) string { return r.workspace.Show(filepath.Clean(path)) }

func (r *reading) leaveOut(path string, why error, expected bool) {
	shown := r.show(path)
	if !slices.ContainsFunc(r.LeftOut, func(had LeftOut) bool { return had.Path == shown && had.Expected == expected }) {
		r.LeftOut = append(r.LeftOut, LeftOut{shown, why, expected})
	}
}

// finish takes the files that were loaded by another way off the list of those left out.
func (r *reading) finish() {
	r.LeftOut = slices.DeleteFunc(r.LeftOut, func(l LeftOut) bool {
		real, err := workspace.Real(r.workspace.Abs(r.workspace.Dir, l.Path))
		return err == nil && (r.seen[real] || r.inSystem[real])
	})
}
