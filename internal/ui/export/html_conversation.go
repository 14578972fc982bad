package export

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cell/internal/sys/text"
)

func messages(c conversation) g.Node {
	return g.Group{problem(c.Problem), each(c.Folds, compactedWork), each(c.Entries, message)}
}

func compactedWork(f fold) g.Node {
	size, asked := text.Count(f.Rounds, "round")+" · "+text.Count(f.Calls, "call"), f.Asked()
	return g.Group{
		g.Iff(f.Summary != nil, func() g.Node { return message(f.Summary) }),
		newline,
		h.Details(h.Class("compacted"),
			h.Summary(h.B(g.Text("Compacted work")), remark(size), g.If(asked != "", h.Q(g.Text(asked)))),
			each(f.Entries, message),
		),
	}
}

func message(e *entry) g.Node {
	var body g.Node
	switch e.Class {
	case "user":
		body = g.Group{h.H5(g.Text(e.Label)), plainText(e.Text)}
	case "reply":
		body = replyBody(e)
	default:
		body = foldedBody(e)
	}
	return g.Group{
		newline,
		h.Div(classes("msg "+e.Class, e.Failed), h.ID(e.ID), body, each(e.Media, attached), permalink(e.ID)),
	}
}

func plainText(words string) g.Node { return h.P(h.Class("text"), g.Text(words)) }

func replyBody(e *entry) g.Node {
	return g.Group{
		h.H5(g.Text(e.Label), remark(e.Cost)),
		g.If(e.Reasoning != "",
			h.Details(h.Class("reasoning"), h.Summary(g.Text("Reasoning")), plainText(e.Reasoning))),
		g.If(e.Markdown != "", h.Div(h.Class("md"), e.Markdown)),
	}
}

// foldedBody is a call or a note. A failure or an edit starts open, and the rest of it has a fold of its own.
func foldedBody(e *entry) g.Node {
	open, rest := e.Failed || e.Diff != "", fullText(e)
	if open {
		label := "Full text"
		if len(e.Arguments) > 0 {
			label = "Arguments and result"
		}
		rest = h.Details(h.Summary(h.Class("meta"), g.Text(label)), rest)
	}
	brief := g.Text(e.Brief)
	if e.Class == "call" {
		brief = breakable(e.Brief)
	}
	return h.Details(g.If(open, h.Open()), foldLabel(e.Label, brief, e.outcome()), reason(e.Reason), e.Diff, rest)
}

func foldLabel(label string, brief g.Node, outcome string) g.Node {
	return h.Summary(h.B(g.Text(label)), space, h.Span(h.Class("brief"), brief), remark(outcome))
}

func fullText(e *entry) g.Node {
	arguments := each(e.Arguments, func(a argument) g.Node {
		return g.Group{h.Dt(g.Text(a.Name)), h.Dd(g.Text(a.Value))}
	})
	return g.Group{g.If(len(e.Arguments) > 0, h.Dl(arguments)), h.Pre(g.Text(e.Text))}
}

func attached(a attachment) g.Node {
	if a.Image == "" {
		return h.P(h.Class("meta"), g.Text("Attached: "+a.Name))
	}
	return h.Label(h.Class("zoom"),
		h.Input(h.Type("checkbox"), h.Aria("label", "Enlarge "+a.Name)),
		h.Img(h.Src(a.Image), h.Alt(a.Name)),
	)
}

func permalink(anchor string) g.Node {
	return h.A(h.Class("link"), h.Href("#"+anchor), h.Aria("label", "Link to this message"), g.Text("#"))
}
