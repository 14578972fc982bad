package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/sys/walk"
	"cell/internal/tool"
	"cell/internal/tool/search/match"
)

const (
	defaultHits = 100
	maxContext  = 100
)

type rg struct{ searcher }

func (rg) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.SearchTool, "rg",
		"Search file contents by line. Skips git-ignored and binary files unless given as path.",
		tool.Param{Name: "pattern", Type: "string", Required: true, Doc: "RE2 regex"},
		tool.Param{Name: "path", Type: "string", Doc: "file or folder, default ."},
		tool.Param{Name: "ignore_case", Type: "boolean"},
		tool.Param{Name: "context", Type: "integer", Doc: "lines around each hit"},
		tool.Param{Name: "glob", Type: "string", Doc: "e.g. src/**/*.ts or !*_test.go"},
		tool.Param{Name: "file_type", Type: "string", Doc: "extension or language"},
		tool.Param{Name: "count_only", Type: "boolean"},
		tool.Param{Name: "max_results", Type: "integer", Doc: "default 100, max 500"},
	)
}

// query is one call to rg.
type query struct {
	pattern   *match.Pattern
	notRegexp syntax.ErrorCode // why the pattern is taken literally, if it is
	multiline bool             // the pattern seems to want a line break
	files     choice
	show      func(path string) string
	context   int
	countOnly bool
	limit     int // of hits, or of files if countOnly

	room     int  // bytes of hits that are worth keeping
	outright bool // the path is a file, and is searched whatever it holds
}

func (t rg) Plan(arguments []byte) (*tool.Plan, error) {
	var args struct {
		Pattern    tool.Arg[string] `json:"pattern"`
		Path       tool.Arg[string] `json:"path"`
		IgnoreCase tool.Arg[bool]   `json:"ignore_case"`
		Context    tool.Arg[int]    `json:"context"`
		Glob       tool.Arg[string] `json:"glob"`
		FileType   tool.Arg[string] `json:"file_type"`
		CountOnly  tool.Arg[bool]   `json:"count_only"`
		MaxResults tool.Arg[int]    `json:"max_results"`
	}
	if err := tool.Decode(arguments, &args); err != nil {
		return nil, err
	}
	if args.Pattern.Value == "" {
		return nil, tool.Missing("pattern")
	}
	q := query{
		context:   min(max(args.Context.Value, 0), maxContext),
		multiline: strings.Contains(args.Pattern.Value, "\n") || strings.Contains(args.Pattern.Value, `\n`),
		countOnly: args.CountOnly.Value,
		limit:     resultLimit(args.MaxResults, defaultHits),
	}
	files, err := parseChoice(args.Glob.Value, args.FileType.Value)
	if err != nil {
		return nil, err
	}
	q.files, q.show = files, t.ws.Show
	if err := q.compile(args.Pattern.Value, args.IgnoreCase.Value); err != nil {
		return nil, err
	}
	return t.plan(args.Pattern.Value, cmp.Or(args.Path.Value, "."), func(ctx context.Context, in root, r *report) error {
		return t.search(ctx, q, in, r)
	})
}

func (q *query) compile(pattern string, ignoreCase bool) (err error) {
	q.pattern, err = match.Compile(pattern, ignoreCase)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		q.notRegexp = bad.Code
		q.pattern, err = match.Compile(regexp.QuoteMeta(pattern), ignoreCase)
	}
	return err
}

func (t rg) search(ctx context.Context, q query, in root, r *report) error {
	q.room, q.outright = r.room, in.isFile
	if q.notRegexp != "" {
		r.note("the pattern is not a valid regular expression (%s), so it was searched as literal text", q.notRegexp)
	}
	var searched int
	var failure error
	options := q.files.walkOptions(t.ws, in.path)
	files := func(ctx context.Context) iter.Seq2[walk.File, error] { return t.files(ctx, in, options) }
	matching := func(yield func(scanned) bool) {
		for f := range scanAll(ctx, &q, files) {
			switch {
			case f.err == nil:
				searched++
			case in.path == f.Path:
				failure = fmt.Errorf("cannot read %s: %w", r.show(f.Path), f.err)
			default:
				r.skip(f.Path, f.err)
			}
			if f.count > 0 && !yield(f) {
				return
			}
		}
	}
	list := q.listHits
	if q.countOnly {
		list = q.listCounts
	}
	if list(matching, r) > 0 {
		return failure
	}
	if q.multiline {
		r.note("each line is searched alone, so a line break never matches")
	}
	if !in.isFile {
		r.note("searched %s; ignored and binary files are skipped unless given as path",
			text.Count(searched, strings.TrimSpace(q.files.described+" file")))
	}
	return failure
}

// wants reports whether a file is to be searched.
func (q *query) wants(f walk.File) bool {
	return q.outright || q.files.wants(f, q.show)
}

// overflows reports whether so many hits, of that size in bytes, are more than a
// report can show.
func (q *query) overflows(hits, size int) bool { return hits > q.limit || size > q.room }

// listHits reports the hits that fit, and returns how many it met.
func (q *query) listHits(files iter.Seq[scanned], r *report) (met int) {
	shown, inFiles := 0, 0
	defer func() { r.found = matchesIn(shown, inFiles) }()
	for f := range files {
		heading := "=== " + r.show(f.Path) + " ===\n"
		if f.binary {
			r.add(heading + "a binary file that matches; its lines are not shown\n")
			shown, inFiles = f.count, 1
			return f.count
		}
		before := inFiles
		for _, h := range f.hits {
			if met < q.limit && r.add(heading+h.before+h.line+h.after) {
				met, heading = met+1, ""
				shown, inFiles = met, before+1
				continue
			}
			advice := "narrow pattern, path or file_type"
			if q.context > 0 {
				advice = "lower context, " + advice
			}
			if met == 0 && r.add(heading+h.line) { // its context alone would fill the result
				met, shown, inFiles = 1, 1, 1
			}
			r.noteCut(met, q.limit, "matches", advice)
			return met + 1
		}
	}
	if met == 0 {
		r.heading = "no matches\n"
	}
	return met
}

// listCounts reports the counts that fit, and returns the total of them all.
func (q *query) listCounts(files iter.Seq[scanned], r *report) (total int) {
	met, shown := 0, 0
	for f := range files {
		if shown == met && shown < q.limit && r.add(fmt.Sprintf("%s: %d\n", r.show(f.Path), f.count)) {
			shown++
		}
		met, total = met+1, total+f.count
	}
	r.heading = fmt.Sprintf("%d matches\n", total)
	r.found = matchesIn(total, met)
	if shown < met {
		r.noteCut(shown, q.limit, fmt.Sprintf("of %d files, all counted in the total", met), "narrow path or file_type")
	}
	return total
}
