package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// maxLine is where a line is broken, so that every part of a page can be reached by offset.
const maxLine = 2000

// page is what a URL gave, as lines of text.
type page struct {
	asked  string // the URL, as the model gave it
	note   string // goes before the text
	lines  []string
	failed bool // the status was not one of success
}

func newPage(ctx context.Context, address *url.URL, contentType string, body []byte) (*page, error) {
	contentType = cmp.Or(contentType, http.DetectContentType(body))
	kind, parameters, _ := mime.ParseMediaType(contentType)
	// With no charset named, only the first kilobyte would be looked at to tell UTF-8.
	if parameters["charset"] != "" || !utf8.Valid(body) {
		encoding, _, _ := charset.DetermineEncoding(body, contentType)
		body, _ = encoding.NewDecoder().Bytes(body) // it replaces what is invalid
	}
	if bytes.IndexByte(body, 0) >= 0 || kind == "application/pdf" {
		return nil, fmt.Errorf("it is not text but %.60s; download it with a command, and read the file", kind)
	}
	content := strings.TrimPrefix(string(body), "\ufeff")
	if kind == "text/html" || kind == "application/xhtml+xml" {
		plugins := converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin())
		markdown, err := converter.NewConverter(plugins).
			ConvertString(content, converter.WithDomain(address.String()), converter.WithContext(ctx))
		if err != nil {
			return nil, fmt.Errorf("its HTML cannot be read: %w", err)
		}
		content = markdown
	}

	p := new(page)
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, "\r\n")
		for len(line) > maxLine {
			head := text.Head(line, maxLine)
			p.lines, line = append(p.lines, head), line[len(head):]
		}
		p.lines = append(p.lines, line)
	}
	return p, nil
}

// show returns the lines after offset that fit in room bytes. A limit below 1 is none.
func (p *page) show(offset, limit, room int) (tool.Result, error) {
	if offset > 0 && offset >= len(p.lines) {
		return tool.Result{}, fmt.Errorf("offset=%d skips the whole page, which has %s", offset, text.Count(len(p.lines), "line"))
	}
	const footerRoom = 100
	var out strings.Builder
	out.WriteString(p.note)
	end := offset
	for ; end < len(p.lines) && (limit < 1 || end-offset < limit); end++ {
		if end > offset && out.Len()+len(p.lines[end]) >= room-footerRoom {
			break
		}
		out.WriteString(p.lines[end] + "\n")
	}
	if end < len(p.lines) {
		fmt.Fprintf(&out, "[cut: lines %d-%d of %d; continue with offset=%[2]d]", offset+1, end, len(p.lines))
	}
	report := chat.Report{Extent: text.Count(end-offset, "line")}
	return tool.Result{Text: out.String(), IsError: p.failed, Untrusted: true, Report: report}, nil
}
