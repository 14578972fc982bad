package files

import (
	"context"
	"fmt"
	"strings"

	"cell/internal/tool"
)

// query lists matches with a line of context. It does not count as a read.
func (t editTool) query(path string, r request) func(context.Context, tool.Runtime) (tool.Result, error) {
	return func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		doc, _, err := t.document(path)
		if err != nil {
			return tool.Result{}, t.explain(path, err)
		}
		found := occurrences(doc.text, r.search)
		if len(found) == 0 {
			return tool.Result{}, t.explain(path, noMatch(doc.text, r.search))
		}
		var out strings.Builder
		fmt.Fprintf(&out, "%s in %s", countMatches(found), t.ws.Show(path))
		for i, first := range linesAt(doc.text, found) {
			if err := ctx.Err(); err != nil {
				return tool.Result{}, err
			}
			lines := lineRange{first, first + countLines(r.search) - 1}
			around := excerpt(doc.text, lineRange{lines.first - 1, lines.last + 1}, found[i], room(rt)/2)
			if i > 0 && out.Len()+len(around) > room(rt) {
				fmt.Fprintf(&out, "\n[cut after %d; search for longer text, or use rg]", i)
				break
			}
			fmt.Fprintf(&out, "\n-- %v\n%s", lines, around)
		}
		return tool.Result{Text: out.String()}, nil
	}
}
