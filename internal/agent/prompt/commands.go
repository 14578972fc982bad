package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/workspace"
)

// Command is a message kept in a file, which a person sends as /NAME.
type Command struct {
	Name, Description, Hint string // each one printable line
	Alias                   string // a skill's folder, by which it is called too
	Body                    string

	Path string // resolved, in the form that the read tool takes
	Real string // the same, absolute
	// Repository says that the file came with the project, or that the agent can edit it.
	Repository bool

	Arguments           []string    // names for the first typed words
	Allowed, Disallowed []string    // permission rules for its turn
	Model               string      // for its turn: an id, or an alias such as sonnet
	Think               *chat.Think // for its turn; nil follows the settings
	// Ignored are the keys of its front matter that cell does not act on.
	Ignored []string
}

func newCommand(name string, front frontMatter, body string) Command {
	firstLine, _, _ := strings.Cut(body, "\n")
	c := Command{
		Name: name, Body: body, Hint: oneLine(front.text("argument-hint"), 120),
		Description: cmp.Or(
			oneLine(front.text("description")+" "+front.text("when_to_use"), 1024), oneLine(firstLine, 120)),
		Arguments: slices.DeleteFunc(front.words("arguments"), func(name string) bool { return !isName(name) }),
		Allowed:   front.words("allowed-tools"), Disallowed: front.words("disallowed-tools"),
		Model: front.model(),
		Ignored: front.others(
			"name", "description", "when_to_use", "argument-hint", "arguments", "allowed-tools", "disallowed-tools",
			"model", "effort", "disable-model-invocation", "user-invocable",
			// These only describe the file.
			"license", "metadata", "version", "author", "compatibility", "tags"),
	}
	if len(c.Arguments) < len(front.words("arguments")) { // not a list of names
		c.Arguments, c.Ignored = nil, append(c.Ignored, "arguments")
	}
	effort := oneLine(front.text("effort"), 40)
	c.Think = parseEffort(effort)
	if c.Think == nil && effort != "" {
		c.Ignored = append(c.Ignored, "effort "+effort)
	}
	return c
}

// place notes where the command was found.
func (c *Command) place(w *workspace.Workspace, f markdownFile) {
	c.Path, c.Real = w.Show(f.real), f.real
	c.Repository = workspace.Within(w.Root, f.top) || w.Contains(f.real)
}

// overrides says why another of the same name is not loaded. A mere copy needs no word.
func (c Command) overrides(other Command) error {
	if c.Body == other.Body && c.Description == other.Description {
		return nil
	}
	return fmt.Errorf("%s has the same name, and overrides it", c.Path)
}

// Unheeded names what cell ignores in the file, or is "".
func (c Command) Unheeded() string {
	if len(c.Ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("%s: cell ignores %.200s", c.Path, strings.Join(c.Ignored, ", "))
}

// FindCommands returns, in order of name, the command files and those of the skills
// that a person may call, and why each other command file was left out.
func FindCommands(w *workspace.Workspace, skills []Skill) (commands []Command, problems []error) {
	byName := map[string]Command{}
	add := func(c Command) error {
		first, taken := byName[strings.ToLower(c.Name)]
		if taken {
			return first.overrides(c)
		}
		byName[strings.ToLower(c.Name)] = c
		commands = append(commands, c)
		return nil
	}
	for _, s := range skills {
		if !s.ForUser {
			continue
		}
		if strings.Contains(s.Name, " ") && s.Alias != "" { // a title
			s.Name, s.Alias = s.Alias, commandName(s.Name)
		}
		s.Name = commandName(s.Name)
		if err := add(s.Command); err != nil {
			problems = append(problems, fmt.Errorf("%s is not a command: %w", s.Path, err))
		}
	}
	unloaded := searchMarkdown(w, setUpFolders(w, "commands", ".claude"), func(f markdownFile) error {
		c, err := readCommand(f)
		if err != nil {
			return err
		}
		c.place(w, f)
		return add(c)
	})
	slices.SortFunc(commands, func(a, b Command) int { return strings.Compare(a.Name, b.Name) })
	return commands, append(problems, asErrors(unloaded)...)
}

// readCommand names a file by its path: git/sync.md is git:sync.
func readCommand(f markdownFile) (Command, error) {
	source, err := readText(f.real)
	if err != nil {
		return Command{}, err
	}
	front, body, err := cutFrontMatter(afterComments(source))
	switch {
	case err != nil && !errors.Is(err, errNoFrontMatter):
		return Command{}, err
	case body == "":
		return Command{}, errors.New("it has no text to send")
	case !front.flag("user-invocable", true):
		return Command{}, errors.New("it has user-invocable: false, and only skills are offered to the model")
	}
	name := strings.TrimSuffix(f.path, filepath.Ext(f.path))
	if isManifest(f.path) && filepath.Dir(f.path) != f.top {
		name = filepath.Dir(f.path)
	}
	name = commandName(filepath.ToSlash(strings.TrimPrefix(name, f.top+string(filepath.Separator))))
	if name == "" {
		return Command{}, errors.New("it has no name")
	}
	return newCommand(name, front, body), nil
}

// commandName makes a name one word with no slash.
func commandName(name string) string {
	return strings.NewReplacer(" ", "-", "/", ":").Replace(oneLine(name, 120))
}
