package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cell/internal/chat"
	"cell/internal/tool"
	"cell/internal/workspace"
)

const maxPageSize = 500

type lsTool struct{ *Set }

type lsArgs struct {
	pathArg
	Page     tool.Arg[int] `json:"page"`
	PageSize tool.Arg[int] `json:"page_size"`
}

func (lsTool) OnlyReads() {}

func (lsTool) Spec() chat.ToolSpec {
	return tool.NewSpec("ls", "List one folder.",
		tool.Param{Name: "path", Type: "string", Doc: "default ."},
		tool.Param{Name: "page", Type: "integer", Doc: "from 1"},
		tool.Param{Name: "page_size", Type: "integer", Doc: "max 500"},
	)
}

func (t lsTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a lsArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	given := cmp.Or(a.given(), ".")
	path, err := t.ws.Resolve(given)
	if err != nil {
		return nil, err
	}
	size := a.PageSize.Value
	if size < 1 || size > maxPageSize {
		size = maxPageSize
	}
	run := func(_ context.Context, rt tool.Runtime) (tool.Result, error) {
		text, err := t.list(path, max(a.Page.Value, 1), size, room(rt))
		if err != nil {
			return tool.Result{}, t.explain(path, err)
		}
		return tool.Result{Text: text}, nil
	}
	return &tool.Plan{Subject: given, Reads: []string{path}, Run: run}, nil
}

func (t lsTool) list(dir string, page, size, room int) (string, error) {
	if err := stillResolved(dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", err
	} else if !info.IsDir() {
		return entry{name: t.ws.Show(dir), path: dir}.row(), nil
	}
	entries, err := t.entries(dir)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return t.ws.Show(dir) + ": 0 entries (empty)", nil
	}
	pages := (len(entries) + size - 1) / size
	if page > pages {
		return "", fmt.Errorf("there is no page %d; its %d entries make %s", page, len(entries), count(pages, "page"))
	}
	text := fmt.Appendf(nil, "%s: %d entries, page %d of %d", t.ws.Show(dir), len(entries), page, pages)
	start := (page - 1) * size
	for i, e := range entries[start:min(start+size, len(entries))] {
		row := e.row()
		if i > 0 && len(text)+len(row) >= room {
			return fmt.Sprintf("%s\n[cut after %d rows; continue with page_size=%d page=%d]", text, i, i, (start+i)/i+1), nil
		}
		text = append(append(text, '\n'), row...)
	}
	if page < pages {
		text = fmt.Appendf(text, "\n[continue with page=%d]", page+1)
	}
	return string(text), nil
}

// entry is one name in a folder.
type entry struct {
	name string
	key  string // the name in lower case
	path string // where it leads
	dir  bool
}

// entries returns what a folder holds, in order, but for what is protected.
func (s *Set) entries(dir string) ([]entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var folders, files []entry
	for _, d := range found {
		e := entry{name: d.Name(), key: strings.ToLower(d.Name()), path: filepath.Join(dir, d.Name()), dir: d.IsDir()}
		if d.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			if target, err := workspace.Real(e.path); err == nil {
				info, err := os.Stat(target)
				e.path, e.dir = target, err == nil && info.IsDir()
			}
		}
		switch {
		case s.ws.Protected(e.path) != "":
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
