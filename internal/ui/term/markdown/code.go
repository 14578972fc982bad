package markdown

import (
	"strings"

	"cell/internal/ui/highlight"
)

// fence is an open block of code.
type fence struct {
	mark           string // its backticks or tildes; empty outside a block
	quotes, indent int    // what its lines start with that is not code
	lexer          highlight.Lexer
}

func openFence(m markers, body string) (fence, bool) {
	n := max(run(body, "`"), run(body, "~"))
	if n < 3 || body[0] == '`' && strings.Contains(body[n:], "`") {
		return fence{}, false
	}
	lang := strings.TrimLeft(body[n:], blanks)
	i := strings.IndexAny(lang, " \t,:{")
	if i >= 0 {
		lang = lang[:i]
	}
	lang = lang[strings.LastIndexByte(lang, '.')+1:] // a file's name will do
	return fence{body[:n], m.quotes, m.indent, highlight.New(lang)}, true
}

// code takes a line while a fence is open. It reports false if the line is
// outside the quote that the block was in, which ends the block.
func (d *document) code(line string) bool {
	for range d.fence.quotes {
		var ok bool
		line, ok = cutQuote(line)
		if !ok {
			d.fence = fence{}
			return false
		}
	}
	line = dedent(line, d.fence.indent)
	mark := strings.Trim(line, blanks)
	if strings.HasPrefix(mark, d.fence.mark) && run(mark, mark[:1]) == len(mark) && indentOf(line) < 4 {
		d.fence = fence{}
		d.emit(d.paint([]span{{mark, dim}}))
		return true
	}
	var spans []span
	for _, token := range d.fence.lexer.Line(line) {
		spans = append(spans, span{token.Text, tokenStyle(token.Class)})
	}
	d.emit(d.paint(spans))
	return true
}

// dedent takes off up to n columns. A tab that reaches past them is code.
func dedent(line string, n int) string {
	for line != "" && run(line[:1], blanks) == 1 {
		n -= indentOf(line[:1])
		if n < 0 {
			break
		}
		line = line[1:]
	}
	return line
}

func tokenStyle(class highlight.Class) style {
	return [...]style{
		highlight.Comment: dim,
		highlight.String:  green,
		highlight.Number:  cyan,
		highlight.Keyword: magenta,
		highlight.Added:   green,
		highlight.Removed: red,
	}[class]
}
