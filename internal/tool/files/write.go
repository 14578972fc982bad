package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

type writeTool struct{ *Set }

type writeArgs struct {
	pathArg
	Content tool.Arg[string] `json:"content"`
}

func (writeTool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.EditTool, "write",
		"Create a file and its folders, or replace one that you have read whole.",
		pathParam(),
		tool.Param{Name: "content", Type: "string", Required: true},
	)
}

func (t writeTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a writeArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	return t.planAt(a.Path.Value, func(path string) (*tool.Plan, error) { return t.plan(path, a) })
}

func (t writeTool) plan(path string, a writeArgs) (*tool.Plan, error) {
	if given := a.Path.Value; os.IsPathSeparator(given[len(given)-1]) {
		return nil, fmt.Errorf("%s names a folder; give a file's path, and its folders are made", given)
	}
	if !a.Content.Set {
		return nil, fmt.Errorf("%w, as a string", tool.Missing("content"))
	}
	prepare := sync.OnceValues(func() (writeDraft, error) {
		d, err := t.draft(path, a.Content.Value)
		if err != nil {
			return writeDraft{}, t.explain(path, err)
		}
		return d, nil
	})
	change := func() (*chat.Change, error) {
		d, err := prepare()
		return d.change, err
	}
	run := func(ctx context.Context, _ tool.Runtime) (tool.Result, error) {
		d, err := prepare()
		if err != nil {
			return tool.Result{}, err
		}
		if err := t.apply(ctx, d.change); err != nil {
			return tool.Result{}, err
		}
		t.reads.wroteAll(path, d.after)
		result := d.result(t.ws.Show(path))
		if !t.ws.Contains(path) {
			result.Text += " (outside the workspace)"
		}
		return result, nil
	}
	return &tool.Plan{Effects: writing(path, change), Run: run}, nil
}

// writeDraft is a write that is worked out, but not yet made.
type writeDraft struct {
	change  *chat.Change // nil if nothing differs
	after   *document
	adapted bool // the content took the old file's encoding and line endings
}

func (t writeTool) draft(path, content string) (d writeDraft, err error) {
	d.after, err = decode([]byte(content), charset{})
	if err != nil {
		return d, err
	}
	if _, err := regular(os.Stat(path)); errors.Is(err, fs.ErrNotExist) {
		d.change = &chat.Change{Path: path, New: d.after.raw, Create: true}
		return d, nil
	} else if err != nil {
		return d, err
	}
	own := t.owns(path)
	named, read := t.reads.charset(path)
	if !own && !read {
		return d, errors.New("it already exists; read it first, then use edit, or write to replace it all")
	}
	old, info, err := load(path)
	if err != nil {
		return d, err
	}
	if !own {
		if err := t.replace(&d, path, old, named); err != nil {
			return d, err
		}
	}
	if bytes.Equal(old, d.after.raw) {
		return d, nil
	}
	d.change = &chat.Change{Path: path, Old: old, New: d.after.raw}
	return d, writable(info)
}

// replace checks that the agent knows the file which d replaces. A read shows no
// encoding, BOM or CR, so those are kept, unless the content spells out its own.
func (t writeTool) replace(d *writeDraft, path string, old []byte, named charset) error {
	doc, err := newDocument(old, named)
	if err != nil {
		return err
	}
	if err := t.reads.checkWhole(path, doc); err != nil {
		return err
	}
	content := d.after.decoded
	spelledOut := d.after.bom > 0 || strings.Contains(content, "\r\n")
	if doc.charset.codec == nil && (spelledOut || doc.text == string(old)) {
		return nil
	}
	d.adapted = true
	d.after, err = doc.rewrite([]splice{{0, len(doc.text), plain(content)}})
	return err
}

func (d writeDraft) result(name string) (result tool.Result) {
	if d.change == nil {
		return tool.Result{Text: "No change: " + name + " already holds this content"}
	}
	verb := "Rewrote"
	if d.change.Create {
		verb = "Created"
	}
	result.Changes = []*chat.Change{d.change}
	result.Text = fmt.Sprintf("%s %s: %s, %s",
		verb, name, text.Count(countLines(d.after.decoded), "line"), text.Count(len(d.after.raw), "byte"))
	if d.adapted {
		result.Text += " (its encoding and line endings were kept)"
	}
	return result
}

// apply makes a change, if there is one and the call still stands.
func (s *Set) apply(ctx context.Context, c *chat.Change) error {
	if c == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := apply(*c); err != nil {
		return s.explain(c.Path, err)
	}
	return nil
}
