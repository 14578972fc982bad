package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

const maxPageSize = 500

type lsTool struct{ *Set }

type lsArgs struct {
	pathArg
	Page     tool.Arg[int] `json:"page"`
	PageSize tool.Arg[int] `json:"page_size"`
}

func (lsTool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.ReadTool, "ls",
		"List one folder, with file sizes.",
		tool.Param{Name: "path", Type: "string", Doc: "default ."},
		tool.Param{Name: "page", Type: "integer", Doc: "from 1"},
		tool.Param{Name: "page_size", Type: "integer", Doc: "default and max 500"},
	)
}

func (t lsTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a lsArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	return t.planAt(cmp.Or(a.Path.Value, "."), func(path string) (*tool.Plan, error) { return t.plan(path, a) })
}

func (t lsTool) plan(path string, a lsArgs) (*tool.Plan, error) {
	size := a.PageSize.Value
	if size < 1 || size > maxPageSize {
		size = maxPageSize
	}
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		rows, items, err := t.list(ctx, path, max(a.Page.Value, 1), size, room(rt))
		if err != nil {
			return tool.Result{}, t.explain(path, err)
		}
		return tool.Result{Text: rows, Report: chat.Report{Extent: "folder", Summary: text.Count(items, "item")}}, nil
	}
	return &tool.Plan{Effects: effect.Set{Reads: []string{path}}, Run: run}, nil
}

func (t lsTool) list(ctx context.Context, dir string, page, size, room int) (rows string, items int, err error) {
	if err := stillResolved(dir); err != nil {
		return "", 0, err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", 0, err
	} else if !info.IsDir() {
		return entry{name: t.ws.Show(dir), path: dir}.row(), 1, nil
	}
	entries, err := t.entries(ctx, dir)
	if err != nil {
		return "", 0, err
	}
	if len(entries) == 0 {
		return t.ws.Show(dir) + ": 0 items (empty)", 0, nil
	}
	pages := (len(entries) + size - 1) / size
	if page > pages {
		return "", 0, fmt.Errorf("there is no page %d; it has %s", page, text.Count(pages, "page"))
	}
	out := fmt.Appendf(nil, "%s: %s, page %d of %d", t.ws.Show(dir), text.Count(len(entries), "item"), page, pages)
	start := (page - 1) * size
	for i, e := range entries[start:min(start+size, len(entries))] {
		row := e.row()
		if i > 0 && len(out)+len(row) >= room {
			out = fmt.Appendf(out, "\n[cut after %d rows; continue with page_size=%d page=%d]", i, i, (start+i)/i+1)
			return string(out), len(entries), nil
		}
		out = append(append(out, '\n'), row...)
	}
	if page < pages {
		out = fmt.Appendf(out, "\n[continue with page_size=%d page=%d]", size, page+1)
	}
	return string(out), len(entries), nil
}

// entry is one name in a folder.
type entry struct {
	name string
	key  string // the name in lower case
	path string // where it leads
	dir  bool
}

// entries returns what a folder holds, in order, but for what is protected.
func (s *Set) entries(ctx context.Context, dir string) ([]entry, error) {
	found, err := readDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	var folders, files []entry
	for _, d := range found {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e := entry{name: d.Name(), key: strings.ToLower(d.Name()), path: filepath.Join(dir, d.Name()), dir: d.IsDir()}
		if d.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			if target, err := workspace.Real(e.path); err == nil {
				info, err := os.Stat(target)
				e.path, e.dir = target, err == nil && info.IsDir()
			}
		}
		switch {
		case s.ws.Unreadable(e.path) != "":
		case e.dir:
			folders = append(folders, e)
		default:
			files = append(files, e)
		}
	}
	byName := func(a, b entry) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.name, b.name)) }
	slices.SortFunc(folders, byName)
	slices.SortFunc(files, byName)
	return append(folders, files...), nil
}

// readDir is [os.ReadDir] without the sorting, and can be cancelled.
func readDir(ctx context.Context, dir string) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var found []fs.DirEntry
	for ctx.Err() == nil {
		batch, err := f.ReadDir(1024)
		if err == io.EOF {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		found = append(found, batch...)
	}
	return nil, ctx.Err()
}

func (e entry) row() string {
	name := e.name
	if strings.ContainsFunc(name, unicode.IsControl) { // a newline would forge a row
		name = strconv.Quote(name)
	}
	if e.dir {
		return "[dir ] " + name
	}
	info, err := os.Stat(e.path)
	switch {
	case err != nil:
		return "[file] " + name + "  (broken link or no access)"
	case special(info.Mode()) != "":
		return "[file] " + name + "  (" + special(info.Mode()) + ")"
	}
	return "[file] " + name + "  " + strconv.FormatInt(info.Size(), 10) + " bytes"
}
