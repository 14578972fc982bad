package celltest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
)

// Sessions returns the ids of the stored sessions, oldest first.
func (w *World) Sessions() []string {
	w.t.Helper()
	var ids []string
	for _, path := range must(filepath.Glob(filepath.Join(w.CellHome, "sessions", "*", "*-*-*")))(w.t) {
		ids = append(ids, filepath.Base(path))
	}
	created := func(id string) string { return strings.Split(id, "-")[1] }
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(created(a), created(b)) })
	return ids
}

// Session returns the id of the newest session. There must be one.
func (w *World) Session() string {
	w.t.Helper()
	ids := w.Sessions()
	if len(ids) == 0 {
		w.t.Fatal("no session is stored")
	}
	return ids[len(ids)-1]
}

// SessionFile returns the path of a file, such as "messages.jsonl", in a session's folder.
func (w *World) SessionFile(id, name string) string {
	key, _, _ := strings.Cut(id, "-")
	return filepath.Join(w.CellHome, "sessions", key, id, name)
}

// Transcript returns the lines of the newest session.
func (w *World) Transcript() []chat.Message {
	w.t.Helper()
	return w.ReadTranscript(w.SessionFile(w.Session(), "messages.jsonl"))
}

// ReadTranscript returns the lines of a transcript or an archive. All must be whole.
func (w *World) ReadTranscript(path string) []chat.Message {
	w.t.Helper()
	return decodeLines[chat.Message](w.t, w.Read(path))
}

// audit returns what was wrong with the requests that the server saw.
func (w *World) audit() []string {
	var problems []string
	for _, violation := range w.Server.Violations() {
		problems = append(problems, "the model server refused a request: "+violation)
	}
	if missed := w.Server.Discontinuities(); len(missed) > 0 && !w.anyBreaks {
		if breaks := w.breaks(); len(missed) > breaks {
			problems = append(problems, fmt.Sprintf("%d requests did not extend the one before, but the transcripts record %d breaks:\n%s",
				len(missed), breaks, strings.Join(missed, "\n")))
		}
	}
	return problems
}

// breaks counts the breaks in all transcripts, archives and children's files.
// A line that was copied to an archive or a fork counts once.
func (w *World) breaks() int {
	seen := map[string]bool{}
	_ = filepath.WalkDir(filepath.Join(w.CellHome, "sessions"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".jsonl" {
			return nil
		}
		data, _ := os.ReadFile(path) // a file that is lost only makes the audit stricter
		for line := range strings.Lines(string(data)) {
			var m struct{ Break string }
			if json.Unmarshal([]byte(line), &m) == nil && m.Break != "" {
				seen[line] = true
			}
		}
		return nil
	})
	return len(seen)
}
