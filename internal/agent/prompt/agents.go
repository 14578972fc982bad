package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/workspace"
)

// Agent is a kind of child, as a file in .cell/agents or .claude/agents describes it.
type Agent struct {
	Name, Description string // each one printable line
	Path              string
	Body              string

	Tools    AgentTools
	Model    string      // an id, an alias such as sonnet, or empty for the session's
	Think    *chat.Think // nil follows the session
	MaxTurns int
	Skills   []string // the names of those that it starts with
	ReadOnly bool
	// OwnWorkspace lets it change any file, so only the user's own agents can ask for it.
	OwnWorkspace bool
	// Ignored is what the file asks for and does not get.
	Ignored []string
}

// FindAgents returns the agents in order of name. Of two with one name, the project's is used.
func FindAgents(w *workspace.Workspace) (agents []Agent, leftOut []LeftOut) {
	seen := map[string]bool{}
	for _, dir := range setUpFolders(w, "agents", ".claude") {
		files, unread := markdownUnder(w, dir)
		leftOut = append(leftOut, unread...)
		for _, path := range files {
			if seen[path] { // the project may be the home folder
				continue
			}
			seen[path] = true
			if len(seen) > maxFiles {
				why := fmt.Errorf("there are over %d agents, so it and the rest were not read", maxFiles)
				leftOut = append(leftOut, LeftOut{Path: w.Show(path), Why: why})
				break
			}
			a, err := readAgent(w, dir, path)
			at := slices.IndexFunc(agents, func(had Agent) bool { return strings.EqualFold(had.Name, a.Name) })
			if err == nil && at >= 0 {
				err = fmt.Errorf("%s has the same name, and overrides it", agents[at].Path)
			}
			if err != nil {
				leftOut = append(leftOut, LeftOut{w.Show(path), err, at >= 0 || errors.Is(err, errNotAnAgent)})
				continue
			}
			agents = append(agents, a)
		}
	}
	slices.SortFunc(agents, func(a, b Agent) int { return strings.Compare(a.Name, b.Name) })
	return agents, leftOut
}

var errNotAnAgent = errors.New("it has no front matter; an agent starts with a block between two --- lines")

func readAgent(w *workspace.Workspace, dir, path string) (Agent, error) {
	real, err := admit(w, path)
	if err != nil {
		return Agent{}, err
	}
	source, err := readText(real)
	if err != nil {
		return Agent{}, err
	}
	a, err := parseAgent(path, source)
	a.Path = w.Show(path)
	if a.OwnWorkspace && (w.Contains(dir) || w.Contains(real)) {
		a.OwnWorkspace = false
		a.Ignored = append(a.Ignored, `isolation (a repository cannot grant it; give the child workspace "own")`)
	}
	return a, err
}

func parseAgent(path, source string) (Agent, error) {
	front, body, err := cutFrontMatter(afterComments(source))
	if errors.Is(err, errNoFrontMatter) {
		err = errNotAnAgent
	}
	if err != nil {
		return Agent{}, err
	}
	body, _ = scanMarkdown(body)
	body = strings.TrimSpace(body)
	firstLine, _, _ := strings.Cut(body, "\n")
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	a := Agent{
		Name:        cmp.Or(oneLine(front.text("name"), 64), oneLine(stem, 64)),
		Description: cmp.Or(oneLine(front.text("description"), 400), oneLine(firstLine, 120)),
		Body:        body,
		Model:       front.model(),
		Skills:      front.words("skills"),
		Ignored: front.others("name", "description", "tools", "disallowedTools", "model", "effort", "maxTurns", "skills",
			"permissionMode", "isolation", "readonly"),
	}
	a.readTools(front)
	a.readSettings(front)
	return a, nil
}

func (a *Agent) readSettings(front frontMatter) {
	take := func(key string, use func(value string) bool) {
		value := front.text(key)
		if value != "" && !use(strings.ToLower(value)) {
			a.Ignored = append(a.Ignored, key+" "+oneLine(value, 40))
		}
	}
	take("effort", func(value string) bool {
		a.Think = parseEffort(value)
		return a.Think != nil
	})
	take("maxTurns", func(value string) bool {
		n, _ := strconv.Atoi(value)
		a.MaxTurns = max(n, 0)
		return n > 0
	})
	take("permissionMode", func(value string) bool { // the other modes would widen its rights
		a.ReadOnly = value == "plan"
		return a.ReadOnly || value == "default"
	})
	a.ReadOnly = a.ReadOnly || front.flag("readonly", false)
	take("isolation", func(value string) bool {
		a.OwnWorkspace = value == "worktree"
		return a.OwnWorkspace
	})
}

// listAgents tells the main agent of the kinds of child. Past a limit it gives only their names.
func listAgents(agents []Agent) string {
	const mostBytes = 16 << 10
	if len(agents) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n\nAgents. When one fits a task, delegate with tw, and give its name as the child's agent:")
	for _, a := range agents {
		b.WriteString("\n- " + a.Name)
		if b.Len() < mostBytes {
			b.WriteString(": " + a.Description)
		}
	}
	return b.String()
}
