package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
	"cell/internal/tool/files/patch"
)

// PatchName is the name of the tool that [Set.Patch] returns.
const PatchName = "apply_patch"

// mostPatched is how many sections a patch may have.
const mostPatched = 1000

// Patch returns apply_patch, which changes many files or none.
func (s *Set) Patch() tool.Tool { return patchTool{s} }

type patchTool struct{ *Set }

type patchArgs struct {
	Input tool.Arg[string] `json:"input"`
	Dir   tool.Arg[string] `json:"wd"` // where relative paths start, for a patch that came as a command
}

func (patchTool) Spec() chat.ToolSpec {
	spec := tool.NewSpec(chat.EditTool, PatchName,
		"Add, change, move and delete files, all or nothing. No earlier read is needed, "+
			"but each chunk's context must fit one place.\n"+
			"*** Begin Patch\n*** Add File: PATH\n+line\n*** Delete File: PATH\n*** Update File: PATH\n"+
			"*** Move to: PATH (optional)\n@@ a line above the chunk (optional)\n context\n-old\n+new\n*** End Patch",
		tool.Param{Name: "input", Type: "string", Required: true},
		tool.Param{Name: "wd", Type: "string", Hidden: true},
	)
	spec.FreeForm = true
	return spec
}

// target is a file that a patch changes, with all the sections that name it.
type target struct {
	path, given string
	sections    []patch.Section
	secret      bool    // it is a .env file
	replaced    bool    // it is deleted, and then added
	movedTo     string  // its new path, if it has one
	source      *target // the file that is moved here, if any

	// outcome reads only this file or its source, which comes before it. So the
	// gate has judged whatever an error quotes.
	outcome func() (outcome, error)
}

func (t patchTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a patchArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	if a.Input.Value == "" {
		return nil, tool.Missing("input")
	}
	targets, err := t.targets(a)
	if err != nil {
		return nil, unapplied(err)
	}
	plan := &tool.Plan{Subject: t.ws.Show(targets[0].path)}
	if len(targets) > 1 {
		plan.Title = fmt.Sprintf("%s and %d more", plan.Subject, len(targets)-1)
	}
	for _, file := range targets {
		file.outcome = sync.OnceValues(func() (outcome, error) { return t.workOut(file) })
		change := func() (*chat.Change, error) {
			o, err := file.outcome()
			return o.change, unapplied(err)
		}
		plan.Effects.Writes = append(plan.Effects.Writes, effect.Write{Path: file.path, Given: file.given, Change: change})
	}
	plan.Run = func(ctx context.Context, _ tool.Runtime) (tool.Result, error) { return t.run(ctx, targets) }
	return plan, nil
}

func unapplied(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the patch was not applied, and no file was changed: %w", err)
}

// targets reads a patch, and groups its sections by file.
func (t patchTool) targets(a patchArgs) (targets []*target, err error) {
	sections, err := patch.Parse(a.Input.Value)
	if err != nil {
		return nil, err
	}
	if len(sections) > mostPatched {
		return nil, fmt.Errorf("it has over %d sections; send it in parts", mostPatched)
	}
	byPath := map[string]*target{}
	for _, s := range sections {
		file, err := t.locate(a.Dir.Value, s.Path, s.Operation == patch.Delete || s.MoveTo != "")
		if err != nil {
			return nil, err
		}
		if earlier := byPath[workspace.Fold(file.path)]; earlier == nil {
			byPath[workspace.Fold(file.path)], targets = file, append(targets, file)
		} else if earlier.admits(s) {
			file = earlier
			file.replaced = s.Operation == patch.Add
		} else {
			return nil, namedTwice(s.Path)
		}
		file.sections = append(file.sections, s)
		if s.MoveTo == "" {
			continue
		}
		to, err := t.locate(a.Dir.Value, s.MoveTo, false)
		switch {
		case err != nil:
			return nil, err
		case to.path == file.path:
		case byPath[workspace.Fold(to.path)] != nil:
			return nil, namedTwice(s.MoveTo)
		default:
			file.movedTo, to.source = to.path, file
			byPath[workspace.Fold(to.path)], targets = to, append(targets, to)
		}
	}
	return targets, nil
}

// admits reports whether a further section for the file has a plain meaning.
func (f *target) admits(next patch.Section) bool {
	if f.source != nil || f.movedTo != "" {
		return false
	}
	last := f.sections[len(f.sections)-1].Operation
	return last == patch.Update && next.Operation == patch.Update || last == patch.Delete && next.Operation == patch.Add
}

func namedTwice(path string) error {
	return fmt.Errorf("%s is named twice; a file may only be updated again, or deleted and then added", path)
}

// locate resolves a path of a patch, starting from dir.
func (t patchTool) locate(dir, given string, removes bool) (*target, error) {
	if os.IsPathSeparator(given[len(given)-1]) {
		return nil, fmt.Errorf("%s names a folder, and a patch takes only files", given)
	}
	if dir != "" {
		if info, err := os.Stat(t.ws.Abs(t.ws.Dir, dir)); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("there is no folder %s to work in", dir)
		}
		given = t.ws.Abs(dir, given)
	}
	path, err := t.ws.Resolve(given)
	if err != nil {
		return nil, err
	}
	// The path is where a link leads, and that is not the file to remove.
	if info, err := os.Lstat(t.ws.Abs(t.ws.Dir, given)); removes && err == nil && info.Mode()&os.ModeSymlink != 0 {
		return nil, errors.New(filepath.ToSlash(given) + " is a symbolic link; delete or move it with a command")
	}
	return &target{path: path, given: given, secret: workspace.IsEnvFile(given) || workspace.IsEnvFile(path)}, nil
}

func (t patchTool) run(ctx context.Context, targets []*target) (result tool.Result, err error) {
	var outcomes []outcome
	for _, file := range targets {
		o, err := file.outcome()
		if err != nil {
			return tool.Result{}, unapplied(err)
		}
		if o.change != nil {
			outcomes, result.Changes = append(outcomes, o), append(result.Changes, o.change)
		}
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if err := t.applyAll(outcomes); err != nil {
		return tool.Result{}, err
	}
	var rows []string
	for _, file := range targets {
		if file.source == nil {
			o, _ := file.outcome()
			t.remember(file, o)
			rows = append(rows, t.describe(file, o))
		}
	}
	result.Text = strings.Join(rows, "\n")
	return result, nil
}
