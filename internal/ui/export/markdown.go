package export

import (
	"io"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	render "github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"cell/internal/ui/highlight"
)

type renderer struct {
	parser parser.Parser
	html   html.Renderer
}

func newRenderer() *renderer {
	// The library's own pattern leaves out hosts such as localhost. An address ends where ASCII does.
	bareURL := regexp.MustCompile(`^https?://[\w\[][-\w.~:/?#\[\]@!$&()*+,;=%]*`)
	return &renderer{
		parser.New(parser.WithExtensions(
			extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser(),
			extension.NewLinkifyParser(extension.WithURLRegexp(bareURL)))),
		html.New(html.WithNodeRendererDecorators(inert()), html.WithExtensions(
			extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer(),
			extension.NewTaskListItemHTMLRenderer())),
	}
}

// Parsing takes more than linear time on a long run of markup characters.
const (
	mostMarkdown = 256 << 10
	mostMarks    = 2000 // in a paragraph
)

func tame(source string) bool {
	for paragraph := range strings.SplitSeq(source, "\n\n") {
		if strings.Count(paragraph, "[")+strings.Count(paragraph, "*")+strings.Count(paragraph, "_")+
			strings.Count(paragraph, ">")+strings.Count(paragraph, "~") > mostMarks {
			return false
		}
	}
	return len(source) <= mostMarkdown
}

func (r *renderer) markdown(source string) markup {
	var page strings.Builder
	if !tame(source) || r.html.RenderStringSource(&page, source, r.parser.ParseStringSource(source)) != nil {
		return markup("<pre>" + escape(source) + "</pre>")
	}
	return markup(page.String())
}

// inert replaces the rendering of the nodes by which Markdown could act: raw HTML
// becomes text, an image its address, and only web and mail links are links.
func inert() map[ast.NodeKind]html.NodeRendererDecorator {
	return map[ast.NodeKind]html.NodeRendererDecorator{
		ast.KindRawHTML: around(func(n *ast.RawHTML, source []byte) (string, string) {
			return escape(n.Value.Str(source)), ""
		}),
		ast.KindHTMLBlock: around(func(n *ast.HTMLBlock, source []byte) (string, string) {
			return `<p class="text">` + escape(n.Value.Str(source)), "</p>"
		}),
		ast.KindCodeBlock: around(func(n *ast.CodeBlock, source []byte) (string, string) {
			language, _ := n.Language(source)
			return "<pre><code>" + string(highlighted(language, n.Value.Str(source))), "</code></pre>"
		}),
		ast.KindAutoLink: around(func(n *ast.AutoLink, source []byte) (string, string) {
			// Only this entity is decoded, as a query may well have a "&copy=".
			decode := func(s string) string { return strings.ReplaceAll(s, "&amp;", "&") }
			label := escape(decode(n.Label.Str(source)))
			if open, ok := anchor(decode(n.Destination.Str(source))); ok {
				return open + label, "</a>"
			}
			return label, ""
		}),
		ast.KindImage: around(func(n *ast.Image, source []byte) (string, string) {
			return "![", "](" + escape(n.Destination.Str(source)) + ")"
		}),
		ast.KindLink: around(func(n *ast.Link, source []byte) (string, string) {
			if open, ok := anchor(n.Destination.Value(source)); ok {
				return open, "</a>"
			}
			return "", " (" + escape(n.Destination.Str(source)) + ")"
		}),
	}
}

// around renders a node as the HTML that goes before and after its children.
func around[N ast.Node](parts func(n N, source []byte) (before, after string)) html.NodeRendererDecorator {
	return func(html.NodeRenderer) html.NodeRenderer {
		return html.NodeRendererFunc(func(
			w io.Writer, source []byte, n ast.Node, entering bool, _ render.Context,
		) (ast.WalkStatus, error) {
			part, after := parts(n.(N), source)
			if !entering {
				part = after
			}
			_, err := io.WriteString(w, part)
			return ast.WalkContinue, err
		})
	}
}

func anchor(address string) (open string, ok bool) {
	scheme, _, found := strings.Cut(strings.ToLower(address), ":")
	return `<a rel="noreferrer" href="` + escape(address) + `">`,
		found && (scheme == "https" || scheme == "http" || scheme == "mailto")
}

func highlighted(language, code string) markup {
	if strings.EqualFold(language, "diff") || strings.EqualFold(language, "patch") {
		return quotedDiff(code)
	}
	var out strings.Builder
	lexer := highlight.New(language)
	for line := range strings.Lines(code) {
		for _, token := range lexer.Line(strings.TrimRight(line, "\r\n")) {
			writeToken(&out, token)
		}
		out.WriteByte('\n')
	}
	return markup(out.String())
}

func writeToken(out *strings.Builder, token highlight.Token) {
	classes := [...]string{
		highlight.Comment: "c", highlight.String: "s", highlight.Number: "n", highlight.Keyword: "k",
		highlight.Added: "add", highlight.Removed: "del",
	}
	escaped := escape(token.Text)
	if token.Class == highlight.Plain {
		out.WriteString(escaped)
	} else {
		out.WriteString(`<span class="` + classes[token.Class] + `">` + escaped + "</span>")
	}
}
