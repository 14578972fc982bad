package files

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// document loads a file in the encoding that it was last read in.
func (s *Set) document(path string) (*document, fs.FileInfo, error) {
	raw, info, err := load(path)
	if err != nil {
		return nil, nil, err
	}
	named, _ := s.reads.charset(path)
	if cs, _ := named.orBOM(raw); cs.binary(raw) {
		return nil, nil, errors.New("it is a binary file")
	}
	doc, err := newDocument(raw, named)
	return doc, info, err
}

// draft is an edit that is worked out, but not yet written.
type draft struct {
	change *chat.Change // nil if nothing differs
	after  *document    // without its text layer
	shifts []shift
	note   string

	// What the result shows.
	deleted bool        // whole lines went, and nothing took their place
	shown   []lineRange // the lines that hold the new text
	focus   int         // where it starts in after.decoded
}

func (t editTool) draft(path string, r request) (draft, error) {
	if r.byNumber() {
		if err := t.reads.checkNumbers(path, lineRange{r.from, r.to}); err != nil {
			return draft{}, err
		}
	}
	doc, info, err := t.document(path)
	if err != nil {
		return draft{}, err
	}
	if err := writable(info); err != nil {
		return draft{}, err
	}
	// A failed search quotes the file, and reading this one needs an approval.
	if _, read := t.reads.charset(path); !read && workspace.IsEnvFile(path) {
		return draft{}, errors.New("you have not read it; read first, then repeat the edit")
	}
	revs, err := r.placeIn(doc)
	if err != nil {
		return draft{}, err
	}
	if err := t.reads.check(path, doc, revs...); err != nil {
		return draft{}, err
	}
	return newDraft(path, doc, revs)
}

// placeIn finds the request's revisions. An inexact search copies the text, so a
// document whose three layers all differ does without its decoded one meanwhile.
func (r request) placeIn(doc *document) ([]revision, error) {
	if doc.charset.codec == nil || doc.text == doc.decoded {
		return r.revisions(doc.text)
	}
	doc.decoded = ""
	revs, err := r.revisions(doc.text)
	if err != nil {
		return nil, err
	}
	again, err := decode(doc.raw, doc.charset)
	if err != nil {
		return nil, err
	}
	doc.decoded = again.decoded
	return revs, nil
}

// newDraft makes ascending revisions. It uses doc up.
func newDraft(path string, doc *document, revs []revision) (d draft, err error) {
	d.note = revs[0].note
	differs := func(rev revision) bool { return doc.text[rev.start:rev.end] != rev.with }
	if !slices.ContainsFunc(revs, differs) {
		return d, nil
	}
	d.focus = doc.decodedOffset(revs[0].start)
	var splices []splice
	line, at, growth := 1, 0, 0
	for _, rev := range revs {
		splices = append(splices, rev.splice)
		line, at = line+strings.Count(doc.text[at:rev.start], "\n"), rev.start
		first := line + growth
		d.shown = extended(d.shown, lineRange{first, first + max(countLines(rev.with)-1, 0)})

		s := shift{old: rev.touched, now: lineRange{first: rev.touched.first + growth}}
		growth += strings.Count(rev.with, "\n") - strings.Count(doc.text[rev.start:rev.end], "\n")
		s.now.last = rev.touched.last + growth
		if last := len(d.shifts) - 1; last >= 0 && d.shifts[last].old.last >= s.old.first { // they share a line
			s.old.first, s.now.first = d.shifts[last].old.first, d.shifts[last].now.first
			d.shifts = d.shifts[:last]
		}
		d.shifts = append(d.shifts, s)
	}
	total := countLines(doc.text)
	d.after, err = doc.rewrite(splices)
	if err != nil {
		return draft{}, err
	}
	// Newlines were counted, and the file's last line may have none.
	last := &d.shifts[len(d.shifts)-1]
	last.now.last = last.old.last + countLines(d.after.decoded) - total
	d.deleted = len(revs) == 1 && revs[0].with == "" && last.now.size() <= 0
	d.change = &chat.Change{Path: path, Old: doc.raw, New: d.after.raw}
	return d, nil
}

// extended adds a range to ascending ones, joined to the last if they meet.
func extended(ranges []lineRange, r lineRange) []lineRange {
	if last := len(ranges) - 1; last >= 0 && ranges[last].last+1 >= r.first {
		ranges[last].last = r.last
		return ranges
	}
	return append(ranges, r)
}

// report shows the changed lines with their new numbers.
func (d draft) report(name string, room int) string {
	note := ""
	if d.note != "" {
		note = " (" + d.note + ")"
	}
	if d.change == nil {
		return "No change: the new text is identical to the old" + note + "."
	}
	now := d.after.decoded
	out := fmt.Sprintf("Edited %s, now %s%s:", name, text.Count(countLines(now), "line"), note)
	if d.deleted {
		return fmt.Sprintf("%s deleted %v", out, d.shifts[0].old)
	}
	for i, lines := range d.shown {
		if i == maxListed || i > 0 && len(out)+footerRoom > room {
			return fmt.Sprintf("%s\n[and more, from line %d on]", out, lines.first)
		}
		out += "\n" + excerpt(now, lines, d.focus, room-len(out))
	}
	return out
}
