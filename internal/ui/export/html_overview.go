package export

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cell/internal/state/usage"
	"cell/internal/sys/text"
)

func header(p *page) g.Node {
	models := each(p.Conversation.Models, func(model string) g.Node { return g.Group{g.Text(model), dot} })
	return h.Header(h.ID("top"), lines(
		h.P(h.Class("brand"), g.Text("cell"), g.If(p.Archive != "", dotted("archive "+p.Archive))),
		h.H1(g.Text(p.heading())),
		totals(p),
		h.P(h.Class("meta"), models, g.Text(p.Dir), h.Br(), g.Text(p.ID), dotted("exported "+p.Exported)),
		g.Map(p.Problems, problem),
	))
}

func totals(p *page) g.Node {
	return h.P(h.ID("totals"),
		g.Text(text.Count(p.Conversation.Rounds, "round")),
		dotted(text.Count(p.Conversation.Calls, "call")),
		g.If(len(p.Team) > 0, dotted(text.Count(len(p.Team), "job"))),
		dotted(cost(p.Usage.Total.Usage, p.Conversation.Millis)),
	)
}

func filesSection(f files) g.Node {
	if len(f.List)+len(f.Git)+len(f.Gaps) == 0 {
		return nil
	}
	git := each(f.Git, func(change string) g.Node { return h.P(h.Class("meta"), g.Text("git: "+change)) })
	return h.Section(h.ID("files"), lines(
		h.H2(g.Text(text.Count(len(f.List), "file")+" changed "), lineCounts(f.Added, f.Removed)),
		g.If(len(f.List) > 0, h.Div(h.Class("list"), each(f.List, fileRow))),
		g.Group{git, each(f.Gaps, notShown)},
	))
}

func fileRow(f file) g.Node {
	label := g.Group{
		h.Code(g.If(f.From != "", g.Group{breakable(f.From), g.Text(" → ")}), breakable(f.Path)),
		remark(f.Note), space, lineCounts(f.Added, f.Removed),
	}
	if f.Diff == "" {
		return g.Group{newline, h.Div(label)}
	}
	return g.Group{newline, h.Details(g.If(f.Open, h.Open()), h.Summary(label), f.Diff)}
}

func lineCounts(added, removed int) g.Node {
	return h.Span(h.Class("lines"),
		g.If(added > 0, h.Span(h.Class("plus"), g.Textf("+%d", added))),
		space,
		g.If(removed > 0, h.Span(h.Class("minus"), g.Textf("−%d", removed))),
	)
}

func failuresSection(all []failure) g.Node {
	if len(all) == 0 {
		return nil
	}
	return h.Section(h.ID("failures"),
		line(h.H2(g.Text(text.Count(len(all), "failure")))),
		h.Div(h.Class("list"), each(all, failureRow)),
	)
}

func failureRow(f failure) g.Node {
	return line(linkTo(f.Anchor,
		h.B(g.Text(f.Where)), space, h.Code(g.Text(f.What)), h.Span(h.Class("why"), g.Text(f.Reason))))
}

func usageSection(p *page) g.Node {
	if len(p.Accounts) == 0 {
		return nil
	}
	columns := h.Tr(h.Td(), h.Th(g.Text("Requests")), h.Th(g.Text("Input")),
		h.Th(h.Class("wide"), g.Text("Cached")), h.Th(g.Text("Output")), h.Th(g.Text("Cost")))
	return h.Section(h.ID("usage"),
		h.H2(g.Text("Usage"), g.If(!p.Usage.Ledger, remark("of the stored replies"))),
		lines(h.Table(
			line(h.THead(columns)),
			h.TBody(each(p.Accounts, accountRow)),
			h.TFoot(usageRow(g.Text("Total"), p.Usage.Total)),
		)),
	)
}

func accountRow(a account) g.Node {
	name := g.Text(a.Name)
	if a.Anchor != "" {
		name = linkTo(a.Anchor, name)
	}
	return line(usageRow(name, a.Record))
}

func usageRow(name g.Node, used usage.Record) g.Node {
	return h.Tr(
		h.Th(name),
		h.Td(g.Textf("%d", used.Requests)),
		h.Td(g.Text(text.Short(used.Input))),
		h.Td(h.Class("wide"), g.Textf("%.0f%%", used.CacheRate())),
		h.Td(g.Text(text.Short(used.Output))),
		h.Td(g.Text(dollars(used.Cost))),
	)
}
