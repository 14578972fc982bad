package export

import (
	"html/template"
	"io"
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
	return &renderer{
		parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser())),
		html.New(html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
			html.WithNodeRendererDecorators(inert())),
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
			strings.Count(paragraph, ">") > mostMarks {
			return false
		}
	}
	return len(source) <= mostMarkdown
}

func (r *renderer) markdown(source string) template.HTML {
	var page strings.Builder
	if !tame(source) || r.html.RenderStringSource(&page, source, r.parser.ParseStringSource(source)) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>")
	}
	return template.HTML(page.String())
}

// inert replaces the rendering of the nodes by which Markdown could act: raw HTML
// becomes text, an image its address, and only web and mail links are links.
func inert() map[ast.NodeKind]html.NodeRendererDecorator {
	escape := template.HTMLEscapeString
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
			label := escape(n.Label.Str(source))
			if open, ok := anchor(n.Destination.Str(source)); ok {
				return open + label, "</a>"
			}
			return label, ""
		}),
		ast.KindImage: around(func(n *ast.Image, source []byte) (string, string) {
			return "![", "](" + escape(n.Destination.Str(source)) + ")"
		}),
		ast.KindLink: around(func(n *ast.Link, source []byte) (string, string) {
			address := n.Destination.Str(source)
			if open, ok := anchor(address); ok {
				return open, "</a>"
			}
			return "", " (" + escape(address) + ")"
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
	return `<a rel="noreferrer" href="` + template.HTMLEscapeString(address) + `">`,
		found && (scheme == "https" || scheme == "http" || scheme == "mailto")
}

func highlighted(language, code string) template.HTML {
	classes := [...]string{
		highlight.Comment: "c", highlight.String: "s", highlight.Number: "n", highlight.Keyword: "k",
		highlight.Added: "add", highlight.Removed: "del",
	}
	var out strings.Builder
	lexer := highlight.New(language)
	for line := range strings.Lines(code) {
		for _, token := range lexer.Line(strings.TrimRight(line, "\r\n")) {
			escaped := template.HTMLEscapeString(token.Text)
			if token.Class == highlight.Plain {
				out.WriteString(escaped)
			} else {
				out.WriteString(`<span class="` + classes[token.Class] + `">` + escaped + "</span>")
			}
		}
		out.WriteByte('\n')
	}
	return template.HTML(out.String())
}
