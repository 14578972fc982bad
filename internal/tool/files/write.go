package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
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
		"Create a new file and its folders. To change an existing file, use edit.",
		tool.Param{Name: "path", Type: "string", Required: true},
		tool.Param{Name: "content", Type: "string", Required: true},
	)
}

func (t writeTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a writeArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	path, err := t.resolve(a.pathArg)
	if err != nil {
		return nil, err
	}
	if given := a.given(); os.IsPathSeparator(given[len(given)-1]) {
		return nil, fmt.Errorf("%s names a folder; give a file's path, and its folders are made", given)
	}
	if !a.Content.Set {
		return nil, fmt.Errorf("%w, as a string", tool.Missing("content"))
	}
	content := []byte(a.Content.Value)
	change := sync.OnceValues(func() (*chat.Change, error) {
		c, err := t.change(path, content)
		if err != nil {
			return nil, t.explain(path, err)
		}
		return c, nil
	})
	run := func(ctx context.Context, _ tool.Runtime) (tool.Result, error) {
		c, err := change()
		if err != nil {
			return tool.Result{}, err
		}
		if err := t.apply(ctx, c); err != nil {
			return tool.Result{}, err
		}
		result, err := t.written(path, content, c != nil && c.Create)
		if c != nil {
			result.Changes = []*chat.Change{c}
		}
		return result, err
	}
	return &tool.Plan{Subject: a.given(), Effects: writing(path, change), Run: run}, nil
}

func (t writeTool) change(path string, content []byte) (*chat.Change, error) {
	if _, err := regular(os.Stat(path)); errors.Is(err, fs.ErrNotExist) {
		return &chat.Change{Path: path, New: content, Create: true}, nil
	} else if err != nil {
		return nil, err
	}
	if t.mayRewrite == nil || !t.mayRewrite(path) {
		return nil, errors.New("it already exists; read it and use edit (from=1 and to=its last line replace it all)")
	}
	old, info, err := load(path)
	if err != nil || bytes.Equal(old, content) {
		return nil, err
	}
	return &chat.Change{Path: path, Old: old, New: content}, writable(info)
}

// written counts the whole file as read, and reports it.
func (t writeTool) written(path string, content []byte, created bool) (tool.Result, error) {
	doc, err := newDocument(content, charset{})
	if err != nil {
		return tool.Result{}, err
	}
	lines := countLines(doc.text)
	t.reads.wrote(path, doc, lineRange{1, math.MaxInt}, lineRange{1, lines})
	verb := "Rewrote"
	if created {
		verb = "Created"
	}
	return tool.Result{Text: fmt.Sprintf("%s %s: %s, %s",
		verb, t.ws.Show(path), text.Count(lines, "line"), text.Count(len(content), "byte"))}, nil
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
