package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/workspace"
)

// Limits of the search in each folder of skills.
const (
	maxDepth   = 6
	maxEntries = 10_000 // a link may lead into a vast tree
)

// Skill is instructions for one kind of task, which are read only when needed.
type Skill struct {
	Name, Description string // each one printable line
	Path              string // resolved, in the form that the read tool takes
	Body              string
}

// Message returns the message that loads the skill.
func (s Skill) Message() *chat.Message {
	m := chat.Note(fmt.Sprintf("The user loaded this skill. Follow it; "+
		"paths in it start at its folder.\n<skill name=\"%s\" path=\"%s\">\n%s\n</skill>",
		untrusted.Attribute(s.Name), untrusted.Attribute(s.Path),
		untrusted.EscapeTag("cell-note", untrusted.EscapeTag("skill", s.Body))))
	m.Kind, m.Ref = chat.KindSkill, s.Name
	return m
}

// SkillFolders returns where skills are looked for. Of two skills with one name,
// the one from the earlier folder is used.
func SkillFolders(w *workspace.Workspace) (folders []string) {
	for _, dir := range slices.Backward(between(w.Root, w.Dir)) {
		for _, owner := range []string{".cell", ".agents", ".claude"} {
			folders = append(folders, filepath.Join(dir, owner, "skills"))
		}
	}
	if w.DataRoot != "" {
		folders = append(folders, filepath.Join(w.DataRoot, "skills"))
	}
	if w.Home != "" {
		folders = append(folders, filepath.Join(w.Home, ".agents", "skills"))
	}
	return folders
}

// FindSkills returns the skills in order of name, and why each other file was
// left out.
func FindSkills(w *workspace.Workspace) (skills []Skill, problems []error) {
	s := skillSearch{w: w, byName: map[string]Skill{}, seen: map[string]bool{}}
	for _, dir := range SkillFolders(w) {
		if absent(dir) {
			continue
		}
		s.entries = 0
		complete := s.visit(dir, 0, false)
		if !complete {
			s.problems = append(s.problems,
				fmt.Errorf("%s has over %d entries, and the rest were not searched", w.Show(dir), maxEntries))
		}
	}
	byName := func(a, b Skill) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(maps.Values(s.byName), byName), s.problems
}

type skillSearch struct {
	w        *workspace.Workspace
	byName   map[string]Skill
	seen     map[string]bool // resolved paths, since links may loop or meet
	entries  int
	problems []error
}

// visit loads the file or searches the folder at path, and reports whether the
// search may go on. inSkill says that a folder above has a SKILL.md, whose
// supporting files need no front matter.
func (s *skillSearch) visit(path string, depth int, within bool) bool {
	info, err := os.Stat(path)
	isDir := err == nil && info.IsDir()
	if isDir && depth > maxDepth || err == nil && !isDir && !strings.EqualFold(filepath.Ext(path), ".md") {
		return true
	}
	real, err := admit(s.w, path)
	var entries []fs.DirEntry
	switch {
	case err != nil:
	case s.seen[real]:
		return true
	case isDir:
		entries, err = os.ReadDir(real)
	default:
		err = s.load(path, real)
	}
	s.seen[real] = true
	if err != nil && (!within || isManifest(path) || !errors.Is(err, errNoFrontMatter)) {
		s.problems = append(s.problems, notLoaded(s.w, path, err))
	}

	within = within || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isManifest(e.Name()) })
	for _, e := range entries {
		if e.Name() == ".git" || e.Name() == "node_modules" {
			continue
		}
		s.entries++
		if s.entries > maxEntries || !s.visit(filepath.Join(path, e.Name()), depth+1, within) {
			return false
		}
	}
	return true
}

func isManifest(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") }

func (s *skillSearch) load(path, real string) error {
	source, err := readText(real)
	if err != nil {
		return err
	}
	skill, err := parseSkill(path, source)
	if err != nil {
		return err
	}
	if first, taken := s.byName[skill.Name]; taken {
		return fmt.Errorf("%s has the same name, and overrides it", first.Path)
	}
	skill.Path = s.w.Show(real)
	s.byName[skill.Name] = skill
	return nil
}

// parseSkill reads a skill's source. The path gives it a name, if nothing else does.
func parseSkill(path, source string) (Skill, error) {
	front, body, err := cutFrontMatter(source)
	if err != nil {
		return Skill{}, err
	}
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if strings.EqualFold(stem, "SKILL") || strings.EqualFold(stem, "README") {
		stem = filepath.Base(filepath.Dir(path))
	}
	firstLine, _, _ := strings.Cut(body, "\n")
	return Skill{
		Name:        cmp.Or(oneLine(front.text("name"), 120), oneLine(stem, 120)),
		Description: cmp.Or(oneLine(front.text("description"), 1024), oneLine(firstLine, 120)),
		Body:        body,
	}, nil
}

// inSkill reports whether dir is a skill's own folder or one below it, in a folder
// of skills. An AGENTS.md there is one of the skill's files, and instructs nobody.
func inSkill(top, dir string) bool {
	dirs := between(top, dir)
	at := slices.IndexFunc(dirs, func(d string) bool { return filepath.Base(d) == "skills" })
	return at >= 0 && slices.ContainsFunc(dirs[at+1:], func(d string) bool {
		return !absent(filepath.Join(d, "SKILL.md"))
	})
}
