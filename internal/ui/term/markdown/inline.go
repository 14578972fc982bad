package markdown

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/util"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

const (
	markup = "*_~`[]<"
	// maxMarkup is how many bytes of markup goldmark sees at once. Its time
	// can grow with their square.
	maxMarkup = 256
	maxEntity = len("&CounterClockwiseContourIntegral;")
)

// inline appends the spans of a line's text.
func (r *renderer) inline(spans []span, s string, look style) []span {
	w := inlineWriter{color: r.color, spans: spans}
	for s != "" {
		n := pieceLength(s)
		lead := run(s[:n], blanks)
		piece := strings.TrimRight(s[lead:n], blanks)
		w.add(s[:lead], look) // goldmark would drop the spaces between pieces
		s = s[lead+len(piece):]
		if strings.ContainsAny(piece, markup) {
			w.source = []byte(piece)
			w.children(r.parser.Parse(w.source), look)
		} else {
			w.add(unescape(piece), look)
		}
	}
	return w.spans
}

// pieceLength returns how much of s to parse at once: all of any usual line.
// A longer one is cut where markup is least likely to be open.
func pieceLength(s string) int {
	end := 0
	for range maxMarkup {
		i := strings.IndexAny(s[end:], markup)
		if i < 0 {
			return len(s)
		}
		end += i + 1
	}
	for _, pause := range []string{". ", "。", ", ", " "} {
		i := strings.LastIndex(s[:end], pause)
		if i > end/2 {
			return i + len(pause)
		}
	}
	return end
}

// inlineWriter flattens goldmark's tree into spans.
type inlineWriter struct {
	color  bool
	source []byte
	spans  []span
}

func (w *inlineWriter) add(s string, look style) {
	if s != "" {
		w.spans = append(w.spans, span{s, look})
	}
}

// mark writes the Markdown that stands in for a style when there are none.
func (w *inlineWriter) mark(s string) {
	if !w.color {
		w.add(s, 0)
	}
}

func (w *inlineWriter) children(parent ast.Node, look style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			w.add(unescape(n.Value.Str(w.source)), look)
		case *ast.CodeSpan:
			w.mark("`")
			w.add(n.Value.Value(w.source), look|cyan)
			w.mark("`")
		case *emphasis:
			w.mark(n.mark)
			w.children(n, look|n.style)
			w.mark(n.mark)
		case *ast.AutoLink:
			w.add(n.Label.Str(w.source), look|underline)
		case *ast.Link:
			w.link(n, n.Destination.Str(w.source), n.Title.Str(w.source), look)
		case *ast.Image:
			w.add("image: ", look|dim)
			w.link(n, n.Destination.Str(w.source), n.Title.Str(w.source), look)
		default:
			w.children(n, look)
		}
	}
}

// link shows where a link leads, unless its label already says just that.
func (w *inlineWriter) link(n ast.Node, target, title string, look style) {
	first := len(w.spans)
	w.children(n, look|underline)
	var label strings.Builder
	for _, s := range w.spans[first:] {
		label.WriteString(s.text)
	}
	if title != "" {
		target += ` "` + title + `"`
	}
	target = unescape(target)
	if target != strings.Trim(label.String(), "`") {
		w.add(" ("+target+")", look|dim)
	}
}

// unescape resolves backslash escapes and entities. An entity for something
// that a terminal would obey stays as it was written.
func unescape(s string) string {
	if !strings.ContainsAny(s, `\&`) {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && util.IsPunct(s[i+1]) {
			i++
			out.WriteByte(s[i])
			continue
		}
		value, n := entity(s[i:])
		if n > 0 {
			out.WriteString(value)
			i += n - 1
			continue
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// entity returns the value and length of the entity that starts s, if any.
func entity(s string) (value string, n int) {
	if s[0] != '&' {
		return "", 0
	}
	name, _, ok := strings.Cut(text.Head(s, maxEntity)[1:], ";")
	if !ok {
		return "", 0
	}
	n = len(name) + 2
	if named, ok := util.LookUpHTML5EntityByName(name); ok {
		value = string(named.Characters)
	} else if strings.HasPrefix(name, "#") && run(name[1:], "xX0123456789abcdefABCDEF") == len(name)-1 {
		value = html.UnescapeString(s[:n])
	}
	if value == "" || untrusted.Printable(value) != value || strings.Contains(value, "\n") {
		return "", 0
	}
	return value, n
}
