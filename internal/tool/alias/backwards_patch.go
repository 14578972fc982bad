package alias

import (
	"path/filepath"
	"strings"

	"cell/internal/sys/workspace"
	"cell/internal/tool/files/patch"
)

// PatchView returns a patch as Codex shows it to hooks, whole. It reports false for any other call.
func PatchView(c Call) (View, bool) {
	if c.Tool != patchTool {
		return View{}, false
	}
	ours, _ := parse(string(c.Arguments)) // Translate made them
	return Foreign{Name: patchTool, Arguments: []Argument{{"command", "input", Same}}}.view(ours, nil), true
}

// patchViews has a Write for each file that a patch adds, and an Edit for each other file
// that it names. They hold only the patch's own text, as the gate has yet to allow a read.
func patchViews(ours object, abs func(string) string) (views []View) {
	fileAt := func(path string) []byte {
		dir := ours.text("wd")
		if dir != "" && !filepath.IsAbs(path) && !workspace.FromHome(path) {
			path = dir + "/" + path
		}
		return encode(abs(path))
	}
	sections, _ := patch.Parse(ours.text("input")) // the plan has checked it
	for _, s := range sections {
		if s.Operation == patch.Add {
			views = append(views, newView("Write", object{"file_path": fileAt(s.Path), "content": encode(s.Content)}))
			continue
		}
		for _, path := range []string{s.Path, s.MoveTo} {
			if path != "" {
				views = append(views, newView("Edit", object{
					"file_path": fileAt(path), "old_string": encode(side(s, '+')), "new_string": encode(side(s, '-')),
				}))
			}
		}
	}
	return views
}

// side joins the lines of a section's chunks, but for those with a mark.
func side(s patch.Section, without byte) string {
	var lines []string
	for _, chunk := range s.Chunks {
		for _, line := range chunk.Lines {
			if line.Mark != without {
				lines = append(lines, line.Text)
			}
		}
	}
	return strings.Join(lines, "\n")
}
