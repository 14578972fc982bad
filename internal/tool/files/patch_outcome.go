package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/tool/files/patch"
)

// outcome is what a patch would make of one file.
type outcome struct {
	change *chat.Change // nil if nothing differs
	mode   fs.FileMode  // of a moved file, and otherwise 0
	moved  []byte       // what a file that moves away holds at its new path
	passes []pass
}

// pass is the work of one section that adds or updates a file.
type pass struct {
	edits []patch.Edit
	after *document
}

func (t patchTool) workOut(file *target) (o outcome, err error) {
	switch {
	case file.source != nil:
		return t.arrival(file)
	case file.replaced:
		o, err = t.removal(file.path)
		if err == nil {
			o.change.New, o.change.Delete = []byte(file.sections[1].Content), false
		}
	case file.sections[0].Operation == patch.Delete:
		o, err = t.removal(file.path)
	case file.sections[0].Operation == patch.Add:
		o, err = t.addition(file.path, file.sections[0].Content)
	default:
		o, err = t.update(file)
	}
	if err != nil {
		return outcome{}, t.explain(file.path, err)
	}
	if c := o.change; c != nil && !c.Create && !c.Delete && bytes.Equal(c.Old, c.New) {
		o.change = nil
	}
	return o, nil
}

// addition creates a file. Unlike write, it replaces none but the agent's own.
func (t patchTool) addition(path, content string) (outcome, error) {
	if _, err := regular(os.Stat(path)); err == nil && !t.owns(path) {
		return outcome{}, errors.New("it already exists; use Update File to change it")
	}
	d, err := writeTool(t).draft(path, content)
	return outcome{change: d.change}, err
}

func (t patchTool) removal(path string) (outcome, error) {
	old, info, err := load(path)
	if err != nil {
		return outcome{}, err
	}
	change := &chat.Change{Path: path, Old: old, Delete: true}
	return outcome{change: change, mode: info.Mode(), moved: old}, writable(info)
}

// arrival is the outcome at a moved file's new path.
func (t patchTool) arrival(file *target) (outcome, error) {
	from, err := file.source.outcome()
	if err != nil {
		return outcome{}, err
	}
	_, err = os.Lstat(file.path)
	if err == nil {
		err = errors.New("it already exists, and a move replaces nothing; delete it in an earlier patch")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return outcome{}, t.explain(file.path, err)
	}
	return outcome{change: &chat.Change{Path: file.path, New: from.moved, Create: true}, mode: from.mode}, nil
}

func (t patchTool) update(file *target) (o outcome, err error) {
	// An error quotes the file and a move renames it, while reading it needs an approval.
	if _, read := t.reads.charset(file.path); !read && file.secret {
		return o, errors.New("you have not read it; read first, then repeat the patch")
	}
	hasChunks := func(s patch.Section) bool { return len(s.Chunks) > 0 }
	if file.movedTo != "" && !slices.ContainsFunc(file.sections, hasChunks) { // so it may be binary
		return t.removal(file.path)
	}
	doc, info, err := editTool(t).document(file.path)
	if err != nil {
		return o, err
	}
	o.change = &chat.Change{Path: file.path, Old: doc.raw}
	for _, s := range file.sections {
		p, err := patched(doc, s.Chunks)
		if err != nil {
			return o, err
		}
		doc, o.passes = p.after, append(o.passes, p)
	}
	if file.movedTo == "" {
		o.change.New = doc.raw
	} else {
		o.change.Delete, o.moved, o.mode = true, doc.raw, info.Mode()
	}
	return o, writable(info)
}

// patched makes each run of changed lines as edit would make it by number.
func patched(doc *document, chunks []patch.Chunk) (pass, error) {
	body := doc.text
	edits, err := patch.Place(body, chunks)
	if missing, ok := errors.AsType[*patch.MissingError](err); ok {
		if near := nearest(body, missing.Quoted); near.first > 0 {
			err = fmt.Errorf("%w; the nearest text is\n%s", err, excerpt(body, near, 0, 2000))
		}
	}
	if err != nil {
		return pass{}, err
	}
	for _, e := range slices.Backward(edits) { // so that no edit moves the lines of the next
		added := e.Added
		if e.Loose {
			added = reindent(added, e.Quoted, body[lineStart(body, e.QuotedAfter+1):])
		}
		doc, err = doc.revise(lineSplice(doc.text, e, added))
		if err != nil {
			return pass{}, err
		}
	}
	return pass{edits, doc}, nil
}

// lineSplice puts added in an edit's place. A text with no final newline gains none.
func lineSplice(body string, e patch.Edit, added string) splice {
	if e.Removed > 0 {
		return replaceLines(body, lineRange{e.After + 1, e.After + e.Removed}, added).splice
	}
	if bare := strings.TrimSuffix(added, "\n"); body != "" && unended(bare) {
		added = bare
	}
	return insertLines(body, e.After, added).splice
}

// remember brings the record of reads up to date. The lines that a patch wrote
// count as read, and the others keep their standing at their new numbers.
func (t patchTool) remember(file *target, o outcome) {
	path := cmp.Or(file.movedTo, file.path)
	switch last := file.sections[len(file.sections)-1]; {
	case file.movedTo != "":
		t.reads.rename(file.path, path)
	case last.Operation == patch.Delete:
		t.reads.forget(path)
	case last.Operation == patch.Add:
		if doc, err := newDocument([]byte(last.Content), charset{}); err == nil {
			t.reads.wroteAll(path, doc)
		}
	}
	for _, p := range o.passes {
		growth := 0
		for _, e := range p.edits {
			after, added := e.After+growth, countLines(e.Added)
			t.reads.wrote(path, p.after, lineRange{after + 1, after + e.Removed}, lineRange{after + 1, after + added})
			growth += added - e.Removed
		}
	}
}

// rename gives what is known of a file to its new path.
func (r *record) rename(from, to string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.files, workspace.Fold(to))
	if s := r.files[workspace.Fold(from)]; s != nil {
		r.files[workspace.Fold(to)] = s
		delete(r.files, workspace.Fold(from))
	}
}

// describe is a file's row in the result.
func (t patchTool) describe(file *target, o outcome) string {
	name := t.ws.Show(file.path)
	switch c := o.change; {
	case c == nil:
		return "No change to " + name + ": the new text is identical to the old"
	case file.movedTo != "":
		return fmt.Sprintf("Moved %s to %s%s", name, t.ws.Show(file.movedTo), o.tally())
	case c.Delete:
		return "Deleted " + name
	case c.Create:
		return fmt.Sprintf("Created %s: %s", name, text.Count(countLines(string(c.New)), "line"))
	case len(o.passes) == 0:
		return fmt.Sprintf("Rewrote %s: %s", name, text.Count(countLines(string(c.New)), "line"))
	}
	return "Edited " + name + o.tally()
}

// tally says how many lines an update changed, and what it had to overlook.
func (o outcome) tally() string {
	added, removed, note := 0, 0, ""
	for _, p := range o.passes {
		for _, e := range p.edits {
			added, removed = added+countLines(e.Added), removed+e.Removed
			if e.Loose {
				note = " (the context differed in spaces or look-alike punctuation; the file's indentation was kept)"
			}
		}
	}
	if added+removed == 0 {
		return ""
	}
	return fmt.Sprintf(": +%d -%d%s", added, removed, note)
}
