// Package search has the two tools that look through a tree: rg, for what files
// hold, and find, for what they are called.
//
// Both take their files from package walk and answer in its order. An rg call is
// a pipeline: the walk deals files to one scanner for each core (parallel.go),
// which reads a file a buffer at a time (scan.go) and keeps its matching lines
// (hits.go), until the report is full (report.go).
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

const (
	maxResults = 500
	timeLimit  = 60 * time.Second
)

// Tools returns rg and find.
func Tools(ws *workspace.Workspace) []tool.Tool {
	return []tool.Tool{rg{searcher{ws, timeLimit}}, find{searcher{ws, timeLimit}}}
}

// searcher is what the two tools share.
type searcher struct {
	ws        *workspace.Workspace
	timeLimit time.Duration
}

// root is the file or folder that a call searches.
type root struct {
	path   string // resolved
	isFile bool
}

// plan returns a plan to search the given path, with search filling the report.
func (s searcher) plan(sought, given string, search func(context.Context, root, *report) error) (*tool.Plan, error) {
	path, err := s.ws.Resolve(given)
	if err != nil {
		return nil, err
	}
	if err := s.refuse(given, path); err != nil {
		return nil, err
	}
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return tool.Result{}, fmt.Errorf("%s does not exist; path is one file or folder, not a glob", given)
		case err != nil:
			return tool.Result{}, err
		case !info.IsDir() && !info.Mode().IsRegular():
			return tool.Result{}, fmt.Errorf("%s is not a regular file or a folder", given)
		}
		timed, stop := context.WithTimeout(ctx, s.timeLimit)
		defer stop()
		r := newReport(s.ws, rt.Limit)
		err = search(timed, root{path, !info.IsDir()}, r)
		switch {
		case ctx.Err() != nil:
			return tool.Result{}, ctx.Err()
		case timed.Err() != nil:
			r.partial = true
			r.note("stopped after %g s, so this is incomplete: search a narrower path", s.timeLimit.Seconds())
		case err != nil:
			return tool.Result{}, err
		}
		return tool.Result{Text: r.String(), Report: chat.Report{Summary: r.summary()}}, nil
	}
	title := strings.TrimSuffix(sought+" in "+given, " in .")
	return &tool.Plan{Subject: given, Title: title, Effects: effect.Set{Reads: []string{path}}, Run: run}, nil
}

// refuse keeps a path given outright from showing what no walk would.
func (s searcher) refuse(given, path string) error {
	if what := s.ws.Unreadable(path); what != "" {
		return fmt.Errorf("%s is protected (%s), and cannot be searched", given, what)
	}
	if !workspace.IsEnvFile(given) && !workspace.IsEnvFile(path) {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() { // such as a Python environment
		return nil
	}
	return fmt.Errorf("%s may hold secrets, so it is not searched; use read, which asks the user", given)
}

// files yields the files below a folder, or else the file itself.
func (s searcher) files(ctx context.Context, in root, o walk.Options) iter.Seq2[walk.File, error] {
	if !in.isFile {
		return walk.Files(ctx, s.ws, in.path, o)
	}
	return func(yield func(walk.File, error) bool) {
		yield(walk.File{Path: in.path, Real: in.path, Rel: filepath.Base(in.path)}, nil)
	}
}

// resultLimit reads max_results.
func resultLimit(given tool.Arg[int], fallback int) int {
	if given.Value <= 0 {
		return fallback
	}
	return min(given.Value, maxResults)
}
