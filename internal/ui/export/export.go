// Package export writes a session as one HTML page, with no script and no
// outside resource.
//
// Text reaches the page only through html/template, or through the renderers in
// markdown.go, which escape all that they write. A content security policy
// backs both up.
package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/team/job"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// Session is what a page shows.
type Session struct {
	ID, Dir  string
	Archive  string // its name, if the messages are an archive's
	Messages []*chat.Message
	Jobs     *job.Store // may be nil
}

type page struct {
	Session
	Title    string
	Style    template.CSS
	Exported string
	Main     conversation
	Team     []jobView
}

var parsed = sync.OnceValues(func() (*template.Template, error) {
	return template.New("page").Funcs(template.FuncMap{"count": text.Count}).Parse(layout)
})

// Write writes the page.
func Write(w io.Writer, s Session, now time.Time) error {
	t, err := parsed()
	if err != nil {
		return err
	}
	r := newRenderer()
	p := page{
		Session: s, Title: "cell session", Style: template.CSS(style), Exported: now.UTC().Format("2006-01-02 15:04 UTC"),
		Main: r.conversation("m", s.Messages), Team: r.team(s.Jobs),
	}
	for _, m := range s.Messages {
		if m.Typed() {
			p.Title = text.Excerpt(m.Words(), 120)
			break
		}
	}
	buffered := bufio.NewWriterSize(w, 256<<10)
	if err := t.Execute(buffered, p); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return buffered.Flush()
}
