// Package export writes a session as one HTML page, with no script and no
// outside resource.
//
// Text reaches the page only through html/template, or through the renderers in
// markdown.go and diff.go, which escape all that they write. A content security
// policy backs both up. Package record gathers what the page shows.
package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"cell/internal/sys/text"
	"cell/internal/ui/export/record"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

type page struct {
	record.Session
	Title        string
	Style        template.CSS
	Exported     string
	Conversation conversation
	Team         []jobView
	Files        files
	Failures     []failure
	Accounts     []account
}

var parsed = sync.OnceValues(func() (*template.Template, error) {
	return template.New("page").Funcs(template.FuncMap{
		"count": text.Count, "short": text.Short, "cost": cost, "dollars": dollars, "path": breakable,
	}).Parse(layout)
})

// Write writes the page.
func Write(w io.Writer, s record.Session, now time.Time) error {
	t, err := parsed()
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 256<<10)
	if err := t.Execute(buffered, newPage(s, now)); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return buffered.Flush()
}

func newPage(s record.Session, now time.Time) *page {
	r := newRenderer()
	p := &page{
		Session: s, Title: title(s), Style: template.CSS(style), Exported: now.UTC().Format("2006-01-02 15:04 UTC"),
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

func title(s record.Session) string {
	for _, m := range s.Main.Messages() {
		if m.Typed() {
			return text.Excerpt(m.Words(), 120)
		}
	}
	return "cell session"
}
