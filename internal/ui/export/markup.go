package export

import (
	"html"
	"io"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// markup is HTML that goes into the page as it is. It is either a constant, or
// comes from a renderer that has escaped all the text in it.
type markup string

// Render makes markup a node of the page.
func (m markup) Render(w io.Writer) error {
	_, err := io.WriteString(w, string(m))
	return err
}

// escape is for the renderers. It marks a NUL, which a browser would drop.
func escape(s string) string { return strings.ReplaceAll(html.EscapeString(s), "\x00", "\uFFFD") }

const (
	space   markup = " "
	dot     markup = " · "
	newline markup = "\n"
)

// line ends a line of the page's source, so that the file can be searched and compared.
func line(nodes ...g.Node) g.Node { return g.Group{g.Group(nodes), newline} }

// lines puts each node on a line of its own.
func lines(nodes ...g.Node) g.Node {
	all := g.Group{newline}
	for _, node := range nodes {
		all = append(all, node, newline)
	}
	return all
}

// each is like g.Map, but makes an item's nodes only as it is written,
// so that a long page is never in memory as a tree.
func each[T any](items []T, part func(T) g.Node) g.Node {
	return g.NodeFunc(func(w io.Writer) error {
		for _, item := range items {
			if err := part(item).Render(w); err != nil {
				return err
			}
		}
		return nil
	})
}

// dotted adds a fact to a line of them, unless it is empty.
func dotted(fact string) g.Node { return g.If(fact != "", g.Group{dot, g.Text(fact)}) }

func linkTo(anchor string, children ...g.Node) g.Node {
	return h.A(g.Group(children), h.Href("#"+anchor))
}

// classes is a class attribute, with "failed" added for something that did.
func classes(class string, failed bool) g.Node {
	if failed {
		class += " failed"
	}
	return h.Class(class)
}

// remark is small, pale text that follows other text.
func remark(words string) g.Node { return g.Group{space, h.Span(h.Class("meta"), g.Text(words))} }

// reason says why something failed, if that is known.
func reason(why string) g.Node { return g.If(why != "", h.Pre(h.Class("reason"), g.Text(why))) }

// notShown stands where something could not be read.
func notShown(why string) g.Node { return h.P(h.Class("gap"), g.Text("Not shown: "+why)) }

func problem(err error) g.Node {
	if err == nil {
		return nil
	}
	return notShown(err.Error())
}
