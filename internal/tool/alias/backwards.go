package alias

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"cell/internal/safety/gate/permit"
)

// View is a call as Claude Code would have made it, which is what hooks expect:
//
//	exec {"cmd": "make", "timeout": 90}  →  Bash {"command": "make", "timeout": 90000}
//
// An argument that Claude Code lacks keeps its own name.
type View struct {
	Name  string
	Input json.RawMessage
	// Path is the absolute path of the file that it names, if any.
	Path string

	// back turns other input for the view into other arguments for the call.
	back func(input object) (object, error)
}

// Views returns how a call looks to Claude Code: as one call, or for a patch as one for each
// file. subject is that of its plan, and abs makes a path absolute.
func Views(c Call, subject string, abs func(string) string) []View {
	ours, _ := parse(string(c.Arguments)) // Translate made them
	switch {
	case c.Tool == patchTool:
		return patchViews(ours, abs)
	case c.Tool == "mcp" && ours.text("operation") == "call":
		return []View{mcpView(ours, subject)}
	}
	return []View{rowFor(c.Tool, ours).view(ours, abs)}
}

// Arguments returns the arguments, for the tool that was called, that other input for the view stands for.
func (v View) Arguments(input json.RawMessage) ([]byte, error) {
	if v.back == nil {
		return nil, errors.New("one file of a patch cannot be given other input; use edit or write")
	}
	var given object
	if json.Unmarshal(input, &given) != nil || given == nil {
		return nil, errors.New("it is not an object")
	}
	ours, err := v.back(given)
	if err != nil {
		return nil, err
	}
	return ours.encode()
}

func (o object) text(name string) string { return as[string](o[name]).Value }

func newView(name string, input object) View {
	encoded, _ := input.encode() // every value is JSON already
	return View{Name: name, Input: bytes.TrimSpace(encoded), Path: input.text("file_path")}
}

// rowFor returns the tool of Claude Code's that does what this call does.
func rowFor(tool string, ours object) Foreign {
	given := func(name string) bool { return strings.TrimSpace(ours.text(name)) != "" }
	path := strings.ToLower(strings.TrimSpace(ours.text("path")))
	isRow := func(f Foreign) bool { return f.Ours == tool }
	switch {
	case tool == "read" && (strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")):
		isRow = func(f Foreign) bool { return f.Name == "WebFetch" }
	case tool == "edit" && strings.EqualFold(strings.TrimSpace(ours.text("mode")), "query"):
		return Foreign{Name: "Grep", Arguments: []Argument{{"pattern", "search", Same}, {"path", "path", Same}}}
	case tool == "ls":
		return Foreign{Name: "LS", Arguments: []Argument{{"path", "path", Same}}}
	case tool != "exec", given("cmd"):
	case ours.text("input") != "": // keys for a running shell are a command too
		return Foreign{Name: "Bash", Arguments: []Argument{{"command", "input", Same}}}
	case given("stop"):
		return Foreign{Name: "KillShell", Arguments: []Argument{{"shell_id", "stop", Same}}}
	default:
		return Foreign{Name: "BashOutput", Arguments: []Argument{{"bash_id", "job", Same}}}
	}
	table := Table()
	i := slices.IndexFunc(table, isRow)
	if i >= 0 {
		return table[i]
	}
	return Foreign{Name: tool}
}

// view reads a row backwards.
func (f Foreign) view(ours object, abs func(string) string) View {
	theirs, rest := object{}, maps.Clone(ours)
	for _, a := range f.Arguments {
		value, given := ours[a.Ours]
		delete(rest, a.Ours)
		switch {
		case a.Ours == "path" && a.Theirs != "url":
			theirs[a.Theirs] = encode(abs(ours.text("path")))
		case given, a.Unit == OutputMode:
			theirs[a.Theirs] = a.Unit.revert(value)
		case f.Name == "Edit" && strings.HasSuffix(a.Theirs, "_string"): // scripts count on both
			theirs[a.Theirs] = encode("")
		}
	}
	maps.Copy(theirs, rest)
	v := newView(f.Name, theirs)
	v.back = func(input object) (object, error) { return f.forwards(input, rest) }
	return v
}

// forwards puts a row's input in our terms. It starts from the arguments that the row lacks,
// since a script that knows nothing of "wd" does not mean to move a command by leaving it out.
func (f Foreign) forwards(input, rest object) (object, error) {
	ours := maps.Clone(rest)
	for name, value := range input {
		i := slices.IndexFunc(f.Arguments, func(a Argument) bool { return a.Theirs == name })
		switch {
		case string(value) == "null":
		case i < 0:
			ours[name] = value
		case f.Arguments[i].Ours != "":
			converted, err := f.Arguments[i].Unit.convert(value, ours)
			if err != nil {
				return nil, errors.New(name + ": " + err.Error())
			}
			ours[f.Arguments[i].Ours] = converted
		}
	}
	return ours, nil
}

// revert is the reverse of convert, for the units in Claude Code's rows.
func (u Unit) revert(value json.RawMessage) json.RawMessage {
	switch {
	case u == Milliseconds:
		return encode(as[float64](value).Value * 1000)
	case u == FirstLine:
		return encode(as[float64](value).Value + 1)
	case u == OutputMode && as[bool](value).Value:
		return encode("count")
	case u == OutputMode:
		return encode("content")
	}
	return value
}

// mcpView takes the server from the subject, "server/tool", since a call need not name the only one.
func mcpView(ours object, subject string) View {
	tool := ours.text("tool")
	name := permit.MCPTool(strings.TrimSuffix(subject, "/"+tool), tool)
	input, _ := parse(string(ours["arguments"])) // the plan has checked them
	v := newView(name, input)
	v.Path = ""
	v.back = func(input object) (object, error) {
		arguments, err := input.encode()
		changed := maps.Clone(ours)
		changed["arguments"] = encode(string(arguments))
		return changed, err
	}
	return v
}
