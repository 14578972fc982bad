package export

import (
	"bytes"
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	render "github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"cell/internal/highlight"
)

type renderer struct{ converter goldmark.Markdown }

func newRenderer() *renderer {
	const aboveDefaults = 100
	return &renderer{goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(render.WithNodeRenderers(util.Prioritized(inert{}, aboveDefaults))),
	)}
}

// Parsing takes more than linear time on a long run of markup characters.
const (
	mostMarkdown = 256 << 10
	mostMarks    = 2000 // in a paragraph
)

func tame(source string) bool {
	for paragraph := range strings.SplitSeq(source, "\n\n") {
		if strings.Count(paragraph, "[")+strings.Count(paragraph, "*")+strings.Count(paragraph, "_")+strings.Count(paragraph, ">") > mostMarks {
			return false
		}
	}
	return len(source) <= mostMarkdown
}

func (r *renderer) markdown(source string) template.HTML {
	var html bytes.Buffer
	if !tame(source) || r.converter.Convert([]byte(source), &html) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>")
	}
	return template.HTML(html.String())
}

// inert renders the nodes by which Markdown could act: raw HTML becomes text,
// an image its address, and only web and mail links are links.
type inert struct{}

func (inert) RegisterFuncs(r render.NodeRendererFuncRegisterer) {
	whole := func(html func(source []byte, n ast.Node) string) render.NodeRendererFunc {
		return func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			_, err := w.WriteString(html(source, n))
			return ast.WalkSkipChildren, err
		}
	}
	escape := template.HTMLEscapeString
	r.Register(ast.KindRawHTML, whole(func(source []byte, n ast.Node) string {
		return escape(string(n.(*ast.RawHTML).Segments.Value(source)))
	}))
	r.Register(ast.KindHTMLBlock, whole(func(source []byte, n ast.Node) string {
		block := n.(*ast.HTMLBlock)
		raw := string(block.Lines().Value(source))
		if block.HasClosure() {
			raw += string(block.ClosureLine.Value(source))
		}
		return `<p class="text">` + escape(raw) + "</p>"
	}))
	r.Register(ast.KindFencedCodeBlock, whole(func(source []byte, n ast.Node) string {
		block := n.(*ast.FencedCodeBlock)
		return "<pre><code>" + string(highlighted(string(block.Language(source)), string(block.Lines().Value(source)))) + "</code></pre>"
	}))
	r.Register(ast.KindAutoLink, whole(func(source []byte, n ast.Node) string {
		address := string(n.(*ast.AutoLink).URL(source))
		if open, ok := anchor(address); ok {
			return open + escape(address) + "</a>"
		}
		return escape(address)
	}))
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return around(w, entering, "![", "]("+escape(string(n.(*ast.Image).Destination))+")")
	})
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		address := string(n.(*ast.Link).Destination)
		if open, ok := anchor(address); ok {
			return around(w, entering, open, "</a>")
		}
		return around(w, entering, "", " ("+escape(address)+")")
	})
}

func around(w util.BufWriter, entering bool, before, after string) (ast.WalkStatus, error) {
	if entering {
		after = before
	}
	_, err := w.WriteString(after)
	return ast.WalkContinue, err
}

func anchor(address string) (open string, ok bool) {
	scheme, _, _ := strings.Cut(strings.ToLower(address), ":")
	return `<a rel="noreferrer" href="` + template.HTMLEscapeString(address) + `">`,
		scheme != address && (scheme == "https" || scheme == "http" || scheme == "mailto")
}

func highlighted(language, code string) template.HTML {
	classes := [...]string{
		highlight.Comment: "c", highlight.String: "s", highlight.Number: "n", highlight.Keyword: "k",
		highlight.Added: "add", highlight.Removed: "del",
	}
	var html strings.Builder
	lexer := highlight.New(language)
	for line := range strings.Lines(code) {
		for _, token := range lexer.Line(strings.TrimRight(line, "\r\n")) {
			if escaped := template.HTMLEscapeString(token.Text); token.Class == highlight.Plain {
				html.WriteString(escaped)
			} else {
				html.WriteString(`<span class="` + classes[token.Class] + `">` + escaped + "</span>")
			}
		}
		html.WriteByte('\n')
	}
	return template.HTML(html.String())
}
