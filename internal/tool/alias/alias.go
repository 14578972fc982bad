// Package alias meets a model halfway. It puts a call that is spelled for another
// agent, or spelled carelessly, into the terms of cell's own tools:
//
//	Bash {"command": "make", "timeout": 90000}  →  exec {"cmd": "make", "timeout": 90}
//
// A call whose meaning is plain is carried out, and one in doubt is refused.
// Nothing that the model sent is dropped in silence.
package alias

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// Call is a call as one of cell's tools takes it.
type Call struct {
	Tool      string
	Arguments []byte
	// Ignored names the arguments that had no effect, for the result to say.
	Ignored []string
}

// Find returns the spec of one of cell's tools.
type Find func(name string) (chat.ToolSpec, bool)

// Resolve returns the name of the tool that a model means, and the foreign tool
// that it named, if it did. A name that means nothing comes back as it is.
func Resolve(name string, find Find) (string, *Foreign) {
	if _, ours := find(name); ours {
		return name, nil
	}
	bare := strings.TrimPrefix(strings.TrimSpace(name), "functions.")
	for _, f := range Table() {
		if f.Name == bare {
			return f.Ours, &f
		}
	}
	if _, ours := find(strings.ToLower(bare)); ours {
		return strings.ToLower(bare), nil
	}
	return name, nil
}

// Translate returns what a call means. Its error is the model's to mend. Even
// then, the result names the tool.
func Translate(name, arguments string, find Find) (Call, error) {
	ours, foreign := Resolve(name, find)
	c := Call{Tool: ours, Arguments: []byte(arguments)}
	spec, known := find(ours)
	if !known {
		c.Tool = name
		return c, nil
	}
	if ours == patchTool {
		arguments = barePatch(arguments)
	}
	given, err := parse(arguments)
	if err != nil {
		return c, err
	}
	t := &translation{spec: spec, given: given, out: object{}}
	if foreign != nil {
		t.spellings = foreign.Arguments
		if foreign.complete != nil {
			foreign.complete(given)
		}
	}
	t.spellings = slices.Concat(t.spellings, spellingsOf(ours))
	if err := t.run(); err != nil {
		return c, err
	}
	if _, patches := find(patchTool); patches && ours == "exec" {
		if err := t.routePatch(&c); err != nil {
			return c, err
		}
	}
	c.Ignored = t.ignored
	c.Arguments, err = t.out.encode()
	return c, err
}

// translation is one call's arguments on their way.
type translation struct {
	spec      chat.ToolSpec
	spellings []Argument // the first that matches counts

	given, out object
	ignored    []string
}

func (t *translation) run() error {
	if err := unwrap(t.spec.Name, t.given); err != nil {
		return err
	}
	// Our own names go first, so that they win over another spelling of the same thing.
	names := slices.Sorted(maps.Keys(t.given))
	rank := func(name string) int {
		switch a, ours := t.meaning(name); {
		case a.Unit == LastLine: // needs the first line
			return 2
		case ours && a.Ours == name:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range names {
		if err := t.take(name, t.given[name]); err != nil {
			return err
		}
	}
	return nil
}

// meaning looks an argument up, and reports whether it has any.
func (t *translation) meaning(name string) (Argument, bool) {
	for _, a := range t.spellings {
		if a.Theirs == name {
			return a, true
		}
	}
	if _, ours := t.spec.Parameters[name]; ours {
		return Argument{Theirs: name, Ours: name}, true
	}
	// filePath, file-path and FILE_PATH are all file_path.
	for _, a := range t.spellings {
		if squash(a.Theirs) == squash(name) {
			return a, true
		}
	}
	for ours := range t.spec.Parameters {
		if squash(ours) == squash(name) {
			return Argument{Theirs: name, Ours: ours}, true
		}
	}
	return Argument{}, false
}

func squash(name string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
}

func (t *translation) take(name string, value json.RawMessage) error {
	a, known := t.meaning(name)
	switch {
	case !known && t.spec.OpenEnded:
		t.out[name] = value
		return nil
	case string(value) == "null", known && a.Ours == "", !known && (blank(value) || harmless(name)):
		return nil
	case !known:
		return t.unknown(name, "")
	}
	value, err := a.Unit.convert(value, t.out)
	switch {
	case err != nil && blank(t.given[name]):
		return nil
	case err != nil:
		return t.unknown(name, err.Error())
	case value == nil:
		return nil
	}
	if _, takes := t.spec.Parameters[a.Ours]; !takes && !t.spec.OpenEnded {
		return t.unknown(name, "")
	}
	return t.set(name, a, value)
}

func (t *translation) set(name string, a Argument, value json.RawMessage) error {
	value, fits := t.fit(a.Ours, value)
	had, twice := t.out[a.Ours]
	switch {
	case !fits && t.spec.Parameters[a.Ours] == "string" && !t.spec.Kind.OnlyReads():
		return fmt.Errorf("%s must be a string, so nothing was done", name)
	case !fits: // junk means the default
		t.ignored = append(t.ignored, fmt.Sprintf("%s (not of type %s)", name, t.spec.Parameters[a.Ours]))
	case !twice || blank(had) && a.Ours != "content" || a.Unit == Widest:
		t.out[a.Ours] = value
	case blank(value) || sameValue(had, value):
	case t.spec.Kind.OnlyReads():
		t.ignored = append(t.ignored, fmt.Sprintf("%s (%s was given too)", name, a.Ours))
	default:
		return fmt.Errorf("%s and %s say different things, so nothing was done; give only %[2]s", name, a.Ours)
	}
	return nil
}

// unknown deals with an argument that cannot be honoured. A command must not run
// without it, and nor must a change that it seems to hold back.
func (t *translation) unknown(name, why string) error {
	name = text.Excerpt(name, 60)
	if why != "" {
		why = " (" + why + ")"
	}
	if t.spec.Kind == chat.CommandTool || t.spec.Kind == chat.EditTool && restrains(name) {
		takes := strings.Join(slices.Sorted(maps.Keys(t.spec.Parameters)), ", ")
		return fmt.Errorf("%s cannot honour the argument %q%s, so nothing was done. It takes: %s",
			t.spec.Name, name, why, takes)
	}
	t.ignored = append(t.ignored, name+why)
	return nil
}

// harmless arguments only explain a call.
func harmless(name string) bool {
	return slices.Contains([]string{
		"description", "explanation", "justification", "reason", "reasoning", "thought", "thoughts", "purpose",
		"intent", "instruction", "instructions", "comment", "summary", "title", "note",
	}, squash(name))
}

// restrains reports whether an argument would make a change to a file into
// something less, or into none.
func restrains(name string) bool {
	return slices.Contains([]string{
		"dryrun", "preview", "check", "append", "prepend", "mode", "insert", "insertline", "line", "lines", "position",
		"offset", "startline", "endline", "occurrence", "count", "regex", "isregex", "useregex", "encoding",
		"old", "oldstring", "oldstr", "oldtext", "search", "command", "operation", "action",
	}, squash(name))
}
