package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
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
	Mode    tool.Arg[string] `json:"mode"`
	Search  tool.Arg[string] `json:"search"`
	Content tool.Arg[string] `json:"content"`
	From    tool.Arg[int]    `json:"from"`
	To      tool.Arg[int]    `json:"to"`

	// Habits from other agents.
	OldString tool.Arg[string] `json:"old_string"`
	NewString tool.Arg[string] `json:"new_string"`
}

// request is an edit's arguments once they make sense.
type request struct {
	mode            string
	search, content string
	from, to        int
}

func (editTool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.EditTool, "edit",
		"Change a file. Lines you touch must first be seen with read (rg does not count), "+
			"which may come earlier in the same reply. "+
			"replace (default): the match of search, or else lines from..to, becomes content. "+
			"insert: content goes right after the match, or else as lines after line from (0 is the top). "+
			"append: content goes at the end, on a new line. delete: removes the match, or else lines from..to. "+
			"query: only lists the matches; not a read.",
		tool.Param{Name: "path", Type: "string", Required: true},
		tool.Param{Name: "mode", Type: "string", Enum: modes()},
		tool.Param{Name: "search", Type: "string", Doc: "literal text, without line numbers; must match once"},
		tool.Param{Name: "content", Type: "string", Doc: "literal; with search, no newline is added"},
		tool.Param{Name: "from", Type: "integer", Doc: "line number, from 1"},
		tool.Param{Name: "to", Type: "integer", Doc: "inclusive; default from"},
	)
}

func (a editArgs) request() (request, error) {
	content := cmp.Or(a.Content, a.NewString)
	r := request{
		mode:    cmp.Or(strings.ToLower(strings.TrimSpace(a.Mode.Value)), modeReplace),
		search:  plain(cmp.Or(a.Search.Value, a.OldString.Value)),
		content: plain(content.Value),
		from:    a.From.Value,
		to:      cmp.Or(a.To.Value, a.From.Value),
	}
	if r.mode == modeInsert {
		r.to = r.from
	}
	switch {
	case !slices.Contains(modes(), r.mode):
		return r, fmt.Errorf("unknown mode %q; use one of %s", a.Mode.Value, strings.Join(modes(), ", "))
	case r.mode == modeQuery && r.search == "":
		return r, tool.Missing("search")
	case r.mode == modeReplace && !content.Set:
		return r, fmt.Errorf("%w, as a string; to remove text, use mode=delete", tool.Missing("content"))
	case (r.mode == modeInsert || r.mode == modeAppend) && r.content == "":
		return r, fmt.Errorf("%w, as a string that is not empty", tool.Missing("content"))
	case r.mode == modeDelete && r.content != "":
		return r, errors.New("delete takes no content; give the text to remove as search, or use mode=replace")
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
	path, err := t.resolve(a.pathArg)
	if err != nil {
		return nil, err
	}
	r, err := a.request()
	if err != nil {
		return nil, err
	}
	if r.mode == modeQuery {
		return &tool.Plan{Subject: a.given(), Effects: effect.Set{Reads: []string{path}}, Run: t.query(path, r)}, nil
	}
	prepare := sync.OnceValues(func() (draft, error) {
		d, err := t.draft(path, r)
		if err != nil {
			return draft{}, t.explain(path, err)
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
			return tool.Result{Text: "No change: the new text is identical to the old."}, nil
		}
		if err := t.apply(ctx, d.change); err != nil {
			return tool.Result{}, err
		}
		t.reads.wrote(path, d.after, d.touched, lineRange{d.touched.first, d.touched.last + d.growth})
		made := chat.Report{Changes: []*chat.Change{d.change}}
		return tool.Result{Text: d.report(t.ws.Show(path), room(rt)), Report: made}, nil
	}
	return &tool.Plan{Subject: a.given(), Effects: writing(path, change), Run: run}, nil
}

// document loads a file in the encoding that it was last read in.
func (t editTool) document(path string) (*document, fs.FileInfo, error) {
	raw, info, err := load(path)
	if err != nil {
		return nil, nil, err
	}
	named, _ := t.reads.charset(path)
	if cs, _ := named.orBOM(raw); cs.binary(raw) {
		return nil, nil, errors.New("it is a binary file")
	}
	doc, err := newDocument(raw, named)
	return doc, info, err
}

// draft is an edit that is worked out, but not yet written.
type draft struct {
	revision
	change *chat.Change // nil if nothing differs
	after  *document
	growth int // in lines
}

func (t editTool) draft(path string, r request) (draft, error) {
	doc, info, err := t.document(path)
	if err != nil {
		return draft{}, err
	}
	if err := writable(info); err != nil {
		return draft{}, err
	}
	// A failed search quotes the file, and reading this one needs an approval.
	if _, read := t.reads.charset(path); !read && workspace.IsEnvFile(path) {
		return draft{}, errors.New("you have not read it; read first, then repeat the edit")
	}
	rev, err := r.revision(doc.text)
	if err != nil {
		return draft{}, err
	}
	if err := t.reads.check(path, doc, rev); err != nil || doc.text[rev.start:rev.end] == rev.with {
		return draft{}, err
	}
	after, err := doc.revise(rev.splice)
	if err != nil {
		return draft{}, err
	}
	change := &chat.Change{Path: path, Old: doc.raw, New: after.raw}
	return draft{rev, change, after, countLines(after.text) - countLines(doc.text)}, nil
}

// report shows the changed lines with their new numbers.
func (d draft) report(name string, room int) string {
	now := d.after.text
	header := fmt.Sprintf("Edited %s, now %s", name, text.Count(countLines(now), "line"))
	if d.note != "" {
		header += " (" + d.note + ")"
	}
	if d.with == "" && d.touched.last+d.growth < d.touched.first {
		return fmt.Sprintf("%s: deleted %v", header, d.touched)
	}
	// Invalid bytes that came together, or a CR that met an LF, shorten the text.
	start, end := min(d.start, len(now)), min(d.start+max(len(d.with)-1, 0), len(now))
	return header + ":\n" + excerpt(now, lineRange{lineAt(now, start), lineAt(now, end)}, start, room-len(header))
}
