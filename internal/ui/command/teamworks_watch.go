package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/team/tw"
	"cell/internal/ui/explain"
)

// watch prints what a child has done, and offers the rest to a front end that can follow it.
func (c teamCall) watch() error {
	id, name, _ := job.CutWorker(c.arg(0))
	store, j, err := c.Find(id)
	switch {
	case err != nil:
		return err
	case name == "" && len(j.List) == 1:
		name = j.List[0].Name
	case name == "":
		return fmt.Errorf("name a child, as in %s/NAME; /teamworks status %[1]s lists them", id)
	case j.Child(name) == nil:
		return j.NoChild(name)
	}
	w := &watcher{
		jobs: c.Jobs, store: store, id: id, name: name, kind: c.app.Session().Main.Kind,
		atPrompt: c.app.AtPrompt(), shown: map[entry]bool{},
	}
	due := w.due()
	steps, open, err := w.news()
	if err != nil {
		return err
	}
	c.Diff = true
	c.printf("%s/%s: %s", id, name, text.Excerpt(j.Child(name).Works, mostOfLine))
	fmt.Fprint(c.out, steps)
	for _, call := range open {
		c.printf("○ %s", callHeading(call))
	}
	if due {
		c.Follow = &input.Follow{Name: id + "/" + name, Run: w.follow}
		c.printf("%s/%s has not ended yet", id, name)
	} else {
		c.printf("%s", w.ending())
	}
	return nil
}

// watcher reads one child's transcript as it grows.
type watcher struct {
	jobs     tw.Jobs
	store    *job.Store
	id, name string
	kind     func(tool string) chat.ToolKind
	atPrompt bool

	file  fs.FileInfo // as it was last read
	shown map[entry]bool
}

// entry tells a transcript's messages apart. Their places cannot, as a compaction moves them.
type entry struct {
	millis        int64
	role          chat.Role
	call, content string
}

func entryOf(m *chat.Message) entry {
	call := m.CallID
	if len(m.Calls) > 0 {
		call = m.Calls[0].ID
	}
	return entry{m.Time.UnixMilli(), m.Role, call, strings.Clone(text.Head(m.Content, 64))}
}

// due reports whether the child is running, or is yet to end in a job that is.
func (w *watcher) due() bool {
	if w.store != w.jobs.Store {
		return false
	}
	if w.jobs.Team.Working(w.id, w.name) {
		return true
	}
	j, err := w.store.Get(w.id)
	return err == nil && j.Status == job.Running && j.Reports[w.name].Status == ""
}

// follow shows each step as it ends, until the child does or ctx is done.
func (w *watcher) follow(ctx context.Context, show func(string)) error {
	poll := time.NewTicker(50 * time.Millisecond)
	defer poll.Stop()
	for due := true; due; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-poll.C:
		}
		due = w.due() // before the reading, which then misses nothing of a child that has ended
		steps, _, err := w.news()
		if err != nil {
			return err
		}
		if steps != "" {
			show(steps)
		}
	}
	show(w.ending())
	return nil
}

// news returns the steps that have not been shown, and the calls that have no result yet.
func (w *watcher) news() (steps string, open []chat.Call, err error) {
	file, _ := os.Stat(w.store.Transcript(w.id, w.name)) // the reading says what is wrong
	if file != nil && w.file != nil && file.Size() == w.file.Size() && file.ModTime().Equal(w.file.ModTime()) {
		return "", nil, nil
	}
	w.file = file
	messages, err := w.store.Messages(w.id, w.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}

	var out strings.Builder
	shown := map[entry]bool{}
	for _, m := range messages {
		var answered chat.Call
		switch {
		case m.Role == chat.Assistant:
			open = m.Calls
		case m.Role == chat.Tool && len(open) > 0: // results come in the order of the calls
			answered, open = open[0], open[1:]
		}
		shown[entryOf(m)] = true
		if !w.shown[entryOf(m)] {
			out.WriteString(w.step(m, answered))
		}
	}
	w.shown = shown
	return out.String(), open, nil
}

func (w *watcher) ending() string {
	j, err := w.store.Get(w.id)
	if err != nil {
		return w.id + " was removed"
	}
	child, report := w.id+"/"+w.name, j.Reports[w.name]
	switch {
	case report.Status != "":
		return fmt.Sprintf("%s ended [%s]; /teamworks report %[1]s has its report", child, report.Status)
	case w.store != w.jobs.Store:
		return child + " has no report yet, and belongs to another session"
	}
	return child + " is not running"
}

// How much of a step is shown. A diff is shown whole.
const (
	mostOfLine    = 200 // bytes
	mostOfResult  = 4   // lines
	mostOfFailure = 8   // lines
)

// step words one message, or returns "" for one that is not worth showing. Only
// a diff's lines start with a sign, and only a call's with a mark, whatever a child says.
func (w *watcher) step(m *chat.Message, call chat.Call) string {
	switch {
	case m.Kind == chat.KindSummary:
		return "(the steps before this were compacted into a summary)\n"
	case m.Kind == chat.KindSteering:
		return "> " + text.Excerpt(m.Words(), mostOfLine) + "\n"
	case m.Role == chat.Assistant && len(m.Calls) > 0 && strings.TrimSpace(m.Content) != "":
		return "says: " + text.Excerpt(m.Content, mostOfLine) + "\n"
	case m.Role != chat.Tool:
		return ""
	}
	call.Name = cmp.Or(call.Name, m.Name)
	heading := "● " + callHeading(call) + "\n"
	if m.IsError {
		heading = "✗ " + callHeading(call) + "\n"
	}
	if w.atPrompt && strings.HasPrefix(m.Diff, "@@") { // a header tells the terminal the file's language
		heading += fmt.Sprintf("--- %[1]s\n+++ %[1]s\n", text.Excerpt(call.Gist(), mostOfLine))
	}
	if m.Diff != "" {
		return heading + strings.TrimSuffix(m.Diff, "\n") + "\n"
	}
	_, body := untrusted.Unwrap(m.Content)
	if m.IsError && m.ExitCode != nil {
		return heading + failureExcerpt(body)
	}
	return heading + resultExcerpt(body, w.kind(call.Name) == chat.CommandTool)
}

func callHeading(call chat.Call) string { return text.Excerpt(call.Name+" "+call.Gist(), mostOfLine) }

// failureExcerpt is the lines that say why a command failed.
func failureExcerpt(body string) string {
	var out strings.Builder
	lines, left := explain.Failure(body, mostOfFailure)
	if left > 0 {
		out.WriteString("  … " + text.Count(left, "more line") + "\n")
	}
	for _, line := range lines {
		out.WriteString("  " + text.Head(line.Text, mostOfLine) + "\n")
	}
	return out.String()
}

// resultExcerpt is the start of a result, or its end, which is where a command says how it went.
func resultExcerpt(body string, end bool) string {
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' })
	if len(lines) > mostOfResult {
		const kept = mostOfResult - 1
		rest := "… " + text.Count(len(lines)-kept, "more line")
		if end {
			lines = append([]string{rest}, lines[len(lines)-kept:]...)
		} else {
			lines = append(lines[:kept], rest)
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("  " + text.Head(line, mostOfLine) + "\n")
	}
	return out.String()
}
