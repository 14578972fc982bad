package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/tool"
)

const (
	modeReplace = "replace"
	modeInsert  = "insert"
	modeAppend  = "append"
	modeDelete  = "delete"
	modeQuery   = "query"
)

func modes() []string { return []string{modeReplace, modeInsert, modeAppend, modeDelete, modeQuery} }

type editTool struct{ *Set }

type editArgs struct {
	pathArg
	Mode       tool.Arg[string] `json:"mode"`
	Search     tool.Arg[string] `json:"search"`
	Content    tool.Arg[string] `json:"content"`
	From       tool.Arg[int]    `json:"from"`
	To         tool.Arg[int]    `json:"to"`
	ReplaceAll tool.Arg[bool]   `json:"replace_all"`
}

// request is an edit's arguments once they make sense.
type request struct {
	mode            string
	search, content string
	from, to        int
	all             bool // every match of search is changed
}

// byNumber reports whether the request goes by line numbers.
func (r request) byNumber() bool { return r.search == "" && r.mode != modeAppend }

func (editTool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.EditTool, "edit",
		"Change a file's text. First see the lines: with read, or in rg or exec output such as cat -n. "+
			"replace (default): the match of search, or else lines from..to, becomes content. "+
			"insert: content goes right after the match, or else as lines after line from (0 is the top). "+
			"append: content goes last, on a new line. delete: removes the match, or else lines from..to. "+
			"query: only lists matches; not a read.",
		pathParam(),
		tool.Param{Name: "mode", Type: "string", Enum: modes()},
		tool.Param{Name: "search", Type: "string", Doc: "old text, literal, no line numbers; must match once"},
		tool.Param{Name: "content", Type: "string", Doc: "new text; with search, no newline is added"},
		tool.Param{Name: "from", Type: "integer", Doc: "line number, from 1"},
		tool.Param{Name: "to", Type: "integer", Doc: "inclusive; default from"},
		tool.Param{Name: "replace_all", Type: "boolean"},
	)
}

func (a editArgs) request() (request, error) {
	r := request{
		mode:    cmp.Or(strings.ToLower(strings.TrimSpace(a.Mode.Value)), modeReplace),
		search:  plain(a.Search.Value),
		content: plain(a.Content.Value),
		from:    a.From.Value,
		to:      cmp.Or(a.To.Value, a.From.Value),
		all:     a.ReplaceAll.Value,
	}
	if r.mode == modeInsert {
		r.to = r.from
	}
	switch {
	case !slices.Contains(modes(), r.mode):
		return r, fmt.Errorf("unknown mode %q; use one of %s", a.Mode.Value, strings.Join(modes(), ", "))
	case r.mode == modeQuery && r.search == "":
		return r, tool.Missing("search")
	case r.mode == modeReplace && !a.Content.Set:
		return r, fmt.Errorf("%w, as a string; to remove text, use mode=delete", tool.Missing("content"))
	case (r.mode == modeInsert || r.mode == modeAppend) && r.content == "":
		return r, fmt.Errorf("%w, as a string that is not empty", tool.Missing("content"))
	case r.mode == modeDelete && r.content != "":
		return r, errors.New("delete takes no content; give the text to remove as search, or use mode=replace")
	case r.all && (r.search == "" || r.mode == modeAppend):
		return r, errors.New("replace_all changes every match in the file, so it needs search, and no append")
	case r.mode == modeAppend || r.search != "":
		return r, nil
	case !a.From.Set:
		return r, fmt.Errorf("%s needs search, or a line number in from", r.mode)
	case r.from < 0 || r.from == 0 && r.mode != modeInsert:
		return r, fmt.Errorf("there is no line %d; lines count from 1", r.from)
	case r.to < r.from:
		return r, fmt.Errorf("to=%d is before from=%d", r.to, r.from)
	}
	return r, nil
}

func (t editTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a editArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	return t.planAt(a.Path.Value, func(path string) (*tool.Plan, error) { return t.plan(path, a) })
}

func (t editTool) plan(path string, a editArgs) (*tool.Plan, error) {
	r, err := a.request()
	if err != nil {
		return nil, err
	}
	if r.mode == modeQuery {
		return &tool.Plan{Effects: effect.Set{Reads: []string{path}}, Run: t.query(path, r)}, nil
	}
	prepare := sync.OnceValues(func() (draft, error) {
		d, err := t.draft(path, r)
		if err != nil {
			return draft{}, t.explain(path, err)
		}
		if d.after != nil {
			d.after.decoded = "" // undo needs the memory; run decodes it again
		}
		return d, nil
	})
	change := func() (*chat.Change, error) {
		d, err := prepare()
		return d.change, err
	}
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		d, err := prepare()
		if err != nil {
			return tool.Result{}, err
		}
		if d.change == nil {
			return tool.Result{Text: d.report(t.ws.Show(path), room(rt))}, nil
		}
		d.after, err = decode(d.after.raw, d.after.charset)
		if err != nil {
			return tool.Result{}, err
		}
		if err := t.apply(ctx, d.change); err != nil {
			return tool.Result{}, err
		}
		t.reads.changed(path, d.after, d.shifts)
		made := chat.Report{Changes: []*chat.Change{d.change}}
		return tool.Result{Text: d.report(t.ws.Show(path), room(rt)), Report: made}, nil
	}
	return &tool.Plan{Effects: writing(path, change), Run: run}, nil
}
