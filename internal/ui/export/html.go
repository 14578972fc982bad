package export

import (
	_ "embed"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cell/internal/sys/text"
	"cell/internal/team/job"
)

//go:embed page.css
var style markup

const policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

func document(p *page) g.Node {
	skip := linkTo("content", h.Class("skip"), g.Text("Skip to the session"))
	body := h.Body(lines(skip, line(sideBar(p)), content(p)))
	return h.Doctype(lines(h.HTML(h.Lang("en"), lines(head(p), body))))
}

func head(p *page) g.Node {
	return h.Head(lines(
		h.Meta(h.Charset("utf-8")),
		h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(policy)),
		h.Meta(g.Attr("http-equiv", "x-dns-prefetch-control"), h.Content("off")),
		h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
		h.Meta(h.Name("color-scheme"), h.Content("light dark")),
		h.Link(h.Rel("icon"), h.Href("data:,")),
		h.TitleEl(g.Text(p.heading())),
		h.StyleEl(style),
	))
}

func content(p *page) g.Node {
	return h.Div(h.Class("page"), h.ID("content"), h.TabIndex("-1"),
		lines(header(p)),
		lines(filesSection(p.Files)),
		lines(failuresSection(p.Failures)),
		lines(usageSection(p)),
		lines(h.Main(messages(p.Conversation))),
		newline, each(p.Team, jobSection),
	)
}

func sideBar(p *page) g.Node {
	failures := linkTo("failures", h.Class("failed"), g.Text(text.Count(len(p.Failures), "failure")))
	return h.Aside(h.Class("bar"), lines(
		drawer("chain", "Chain", "Chain of execution",
			each(p.Conversation.Folds, foldLinks), each(p.Conversation.Entries, entryLink)),
		g.If(len(p.Team) > 0, drawer("teams", "Teamwork", "Teamwork", each(p.Team, jobLinks))),
		g.Group{g.If(len(p.Failures) > 0, failures), linkTo("top", g.Text("Top"))},
		h.Div(h.Class("shade"), h.TabIndex("-1")),
	))
}

// drawer is a list of links in the side bar. On a phone, its button opens it.
func drawer(id, button, title string, links ...g.Node) g.Node {
	return h.Div(h.Class("drawer "+id),
		line(h.Button(h.Type("button"), h.TabIndex("0"), h.Aria("controls", id), g.Text(button))),
		h.Nav(h.ID(id), h.TabIndex("-1"), h.Aria("label", title), lines(h.H2(g.Text(title))), g.Group(links)),
	)
}

func sideLink(anchor string, class g.Node, label, detail string) g.Node {
	return line(linkTo(anchor, class, h.B(g.Text(label)), space, h.Span(g.Text(detail))))
}

func entryLink(e *entry) g.Node { return sideLink(e.ID, classes(e.Class, e.Failed), e.Label, e.Brief) }

func foldLinks(f fold) g.Node {
	return line(
		g.Iff(f.Summary != nil, func() g.Node { return entryLink(f.Summary) }),
		h.Details(line(h.Summary(g.Text("Compacted: "+text.Count(f.Rounds, "round")))), each(f.Entries, entryLink)),
	)
}

func jobLinks(j jobView) g.Node {
	return g.Group{sideLink(j.Anchor, nil, j.ID, string(j.Status)), each(j.Steps, stageLinks)}
}

func stageLinks(s stageView) g.Node {
	return g.Group{
		sideLink(s.Anchor, h.Class("stage"), s.Name, s.Mode),
		each(s.Agents, func(a agentView) g.Node {
			return sideLink(a.Anchor, classes("call", a.Status == job.ChildFailed), a.Name, a.Status)
		}),
		g.If(s.CheckStatus == job.ChildFailed, sideLink(s.checkAnchor(), h.Class("call failed"), "check", s.Check)),
	}
}
