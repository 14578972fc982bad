package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/workspace"
)

// Skill is instructions for one kind of task, which are read only when needed.
type Skill struct {
	Command
	// ForModel and ForUser say who may call on it: the model by reading it, the user as a slash command.
	ForModel, ForUser bool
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

// FindSkills returns the skills in order of name, and why each other file was
// left out. A folder with a SKILL.md is one skill, and its other files support it.
func FindSkills(w *workspace.Workspace) (skills []Skill, problems []error) {
	byName, seen := map[string]Skill{}, map[string]bool{}
	leftOut := searchMarkdown(w, setUpFolders(w, "skills", ".agents", ".claude"), func(f markdownFile) error {
		if seen[f.real] {
			return nil
		}
		seen[f.real] = true
		source, err := readText(f.real)
		if err != nil {
			return err
		}
		skill, err := parseSkill(f.path, source)
		above := filepath.Dir(filepath.Dir(f.path))
		if errors.Is(err, errNoFrontMatter) && isManifest(f.path) && !inSkill(f.top, above) {
			skill, err = parseSkill(f.path, "---\n---\n"+source) // its name says what it is
		}
		if err != nil {
			return err
		}
		skill.place(w, f)
		first, taken := byName[skill.Name]
		if taken {
			return first.overrides(skill.Command)
		}
		byName[skill.Name] = skill
		return nil
	})
	order := func(a, b Skill) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(maps.Values(byName), order), asErrors(leftOut)
}

// parseSkill reads a skill's source. The path gives it a name, if nothing else does.
func parseSkill(path, source string) (Skill, error) {
	front, body, err := cutFrontMatter(afterComments(source))
	if err != nil {
		return Skill{}, err
	}
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if strings.EqualFold(stem, "SKILL") || strings.EqualFold(stem, "README") {
		stem = filepath.Base(filepath.Dir(path))
	}
	skill := Skill{
		Command:  newCommand(cmp.Or(oneLine(front.text("name"), 120), oneLine(stem, 120)), front, body),
		ForModel: !front.flag("disable-model-invocation", false),
		ForUser:  front.flag("user-invocable", true),
	}
	skill.Alias = commandName(stem)
	return skill, nil
}

// maxListing is the most bytes that the list of skills takes in the system message.
const maxListing = 32 << 10

// Offered returns the skills that the model is told of. If their list is too long,
// the descriptions are shortened, and then the last skills are left out with an error.
func Offered(skills []Skill) (offered []Skill, err error) {
	offered = slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool { return !s.ForModel })
	for _, most := range []int{400, 200, 100} {
		if fitting(offered) == len(offered) {
			break
		}
		for i := range offered {
			offered[i].Description = oneLine(offered[i].Description, most)
		}
	}
	fit := fitting(offered)
	if fit < len(offered) {
		err = fmt.Errorf("the model is told of %d of the %d skills, as their list is limited to %d KiB; "+
			"those from %s on work only as commands", fit, len(offered), maxListing>>10, offered[fit].Name)
	}
	return offered[:fit], err
}

// fitting returns how many of the skills the list has room for.
func fitting(skills []Skill) int {
	size := 0
	for i, s := range skills {
		size += len(s.Name) + len(s.Description) + len(s.Path)
		if size > maxListing {
			return i
		}
	}
	return len(skills)
}

// inSkill reports whether dir is a skill's own folder or one below it, in a folder
// of skills. An AGENTS.md there is one of the skill's files, and instructs nobody.
func inSkill(top, dir string) bool {
	dirs := between(top, dir)
	at := slices.IndexFunc(dirs, func(d string) bool { return filepath.Base(d) == "skills" })
	return at >= 0 && slices.ContainsFunc(dirs[at+1:], func(d string) bool {
		return !absent(filepath.Join(d, "SKILL.md")) || !absent(filepath.Join(d, "skill.md"))
	})
}
