// Package export writes a session as one HTML page, with no script and no
// outside resource.
//
// Package record gathers what is stored, newPage works out what to show of it,
// and the files named html*.go lay that out, with one function for each part.
//
// Text reaches the page only as a gomponents text or attribute, which is escaped,
// or as [markup] from a renderer that escapes all that it writes. A content
// security policy backs both up.
package export

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"cell/internal/sys/text"
	"cell/internal/ui/export/record"
)

type page struct {
	record.Session
	Exported     string
	Conversation conversation
	Team         []jobView
	Files        files
	Failures     []failure
	Accounts     []account
}

// Write writes the page.
func Write(w io.Writer, s record.Session, now time.Time) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	if err := document(newPage(s, now)).Render(buffered); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return buffered.Flush()
}

func newPage(s record.Session, now time.Time) *page {
	r := newRenderer()
	p := &page{
		Session: s, Exported: now.UTC().Format("2006-01-02 15:04 UTC"),
		Conversation: r.conversation("m", s.Main), Files: newFiles(s.Changes),
	}
	for _, e := range p.Conversation.Failed {
		p.Failures = append(p.Failures, e.failure())
	}
	for i, j := range s.Jobs {
		view := r.job(fmt.Sprint("j", i+1), j)
		p.Team, p.Failures = append(p.Team, view), append(p.Failures, view.Failures...)
	}
	p.Accounts = p.accounts()
	return p
}

// heading is the title that the person gave, or else the first thing that they typed.
func (p *page) heading() string {
	if p.Title != "" {
		return p.Title
	}
	for _, m := range p.Main.Messages() {
		if m.Typed() {
			return text.Excerpt(m.Words(), 120)
		}
	}
	return "cell session"
}
