package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/sys/walk"
	"cell/internal/tool"
)

type find struct{ searcher }

func (find) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.SearchTool, "find",
		"List files below path, with size and mtime. Skips git-ignored files, and hidden ones unless pattern names them.",
		tool.Param{Name: "pattern", Type: "string", Doc: "glob, e.g. src/**/*.{c,h}; any depth if no /"},
		tool.Param{Name: "path", Type: "string"},
		tool.Param{Name: "name", Type: "string", Doc: "part of the file name"},
		tool.Param{Name: "newer_than_hours", Type: "number"},
		tool.Param{Name: "larger_than_bytes", Type: "integer"},
		tool.Param{Name: "max_results", Type: "integer", Doc: "max 500"},
	)
}

// criteria are one call to find. A file must meet them all.
type criteria struct {
	pattern globs
	name    globs   // in lower case
	hours   float64 // 0 for any age
	larger  int64   // -1 for any size
	limit   int
}

func (t find) Plan(arguments []byte) (*tool.Plan, error) {
	var args struct {
		Pattern    tool.Arg[string]  `json:"pattern"`
		Path       tool.Arg[string]  `json:"path"`
		Name       tool.Arg[string]  `json:"name"`
		Hours      tool.Arg[float64] `json:"newer_than_hours"`
		Larger     tool.Arg[int]     `json:"larger_than_bytes"`
		MaxResults tool.Arg[int]     `json:"max_results"`
	}
	if err := tool.Decode(arguments, &args); err != nil {
		return nil, err
	}
	c := criteria{
		hours: args.Hours.Value, larger: int64(args.Larger.Or(-1)), limit: resultLimit(args.MaxResults, maxResults),
	}
	dir, pattern := rebase(cmp.Or(args.Path.Value, "."), filepath.ToSlash(args.Pattern.Value))
	var err error
	c.pattern, err = parseGlobs(cmp.Or(pattern, "*"))
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	c.name, err = parseName(args.Name.Value)
	if err != nil {
		return nil, fmt.Errorf("name: %w", err)
	}
	subject := cmp.Or(args.Pattern.Value, args.Name.Value, "*")
	return t.plan(subject, dir, func(ctx context.Context, in root, r *report) error {
		return t.search(ctx, c, in, r)
	})
}

// rebase moves the start of a pattern that lies outside dir into dir itself,
// where the gate sees it.
func rebase(dir, pattern string) (newDir, newPattern string) {
	base, rest := doublestar.SplitPattern(pattern)
	switch {
	case path.IsAbs(pattern), filepath.IsAbs(pattern), strings.HasPrefix(pattern, "~/"):
		return base, "./" + rest
	case strings.HasPrefix(pattern, "../"):
		return dir + "/" + base, "./" + rest
	}
	return dir, pattern
}

// parseName reads a part of a name or, as models often send one, a glob.
func parseName(name string) (globs, error) {
	name = strings.ToLower(name)
	if strings.ContainsAny(name, "*?") {
		return parseGlobs(name)
	}
	quoted := strings.NewReplacer(`\`, `\\`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(name)
	// The second adds no visible file, but names ".gitignore" as the first does not.
	return globs{{"**", "*" + quoted + "*"}, {"**", quoted + "*"}}, nil
}

func (t find) search(ctx context.Context, c criteria, in root, r *report) error {
	if c.names(".env") {
		r.note(".env files that may hold secrets are never listed; ls shows whether one exists")
	}
	shown := 0
	defer func() { r.found = text.Count(shown, "file") }()
	for f, err := range t.files(ctx, in, walk.Options{Hidden: c.names, Enter: c.pattern.mayMatchBelow}) {
		if err == nil && (!c.pattern.match(f.Rel) || !c.name.match(strings.ToLower(f.Rel))) {
			continue
		}
		var info fs.FileInfo
		if err == nil {
			info, err = os.Stat(f.Real)
		}
		switch {
		case err != nil && f.Path == in.path:
			return err
		case err != nil:
			r.skip(f.Path, err)
		case info.Size() <= c.larger, c.hours > 0 && time.Since(info.ModTime()).Hours() > c.hours:
		case shown < c.limit && r.add(fmt.Sprintf("%s  %d bytes  %s\n",
			r.show(f.Path), info.Size(), info.ModTime().Format(time.DateTime))):
			shown++
		default:
			r.noteCut(shown, c.limit, "files", "narrow pattern or path")
			return nil
		}
	}
	if shown == 0 {
		r.heading = "no files found\n"
		r.note("folders are not listed; ignored files are skipped unless given as path, " +
			"and hidden ones unless pattern names them")
	}
	return nil
}

// names reports whether the call asks for a hidden name.
func (c criteria) names(hidden string) bool {
	return c.pattern.names(hidden) || c.name.names(strings.ToLower(hidden))
}
