package export

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cell/internal/sys/text"
	"cell/internal/team/job"
)

func jobSection(j jobView) g.Node {
	name, subtotal := j.ID, cost(j.Used.Usage, 0)
	if j.Workflow != nil && j.Workflow.Name != "" {
		name = j.Workflow.Name + " · " + name
	}
	return line(h.Section(h.Class("job"),
		lines(
			h.H2(h.ID(j.Anchor), g.Text(name), badge(string(j.Status))),
			g.If(subtotal != "", h.P(h.Class("meta subtotal"), g.Text(subtotal))),
			reason(j.Trouble),
			g.If(j.Workflow != nil, h.Div(h.Class("flow"), newline, each(j.Steps, flowStage))),
		),
		each(j.Steps, stageReports),
	))
}

func badge(status string) g.Node {
	return g.Group{space, h.Span(h.Class("status"), h.Data("status", status), g.Text(status))}
}

// flowStage is a stage in a workflow's chart: its children, then its check, then its pause.
func flowStage(s stageView) g.Node {
	return g.Group{line(flowChildren(s)), line(g.If(s.Check != "", flowCheck(s))), line(g.If(s.Pause, flowPause(s)))}
}

func flowChildren(s stageView) g.Node {
	layout, together := "sequence", 0
	if s.Mode == job.Parallel {
		layout, together = "branches", len(s.Agents)
	}
	return h.Div(h.Class("step"),
		linkTo(s.Anchor, h.Class("title"),
			g.Text(s.Name), g.If(together > 1, remark(fmt.Sprint(together, " in parallel")))),
		lines(h.Div(h.Class(layout), each(s.Agents, flowChild))),
	)
}

func flowChild(a agentView) g.Node {
	return h.Div(linkTo(a.Anchor, h.Class("node"), h.Data("status", a.Status),
		g.Text(a.Name), h.Small(g.Text(a.Status))))
}

func flowCheck(s stageView) g.Node {
	return h.Div(h.Class("node check"), h.Data("status", s.CheckStatus),
		h.Code(g.Text(s.Check)), h.Small(g.Text("check"), dotted(s.CheckStatus)))
}

func flowPause(s stageView) g.Node {
	status, label := "pending", "pending"
	switch {
	case s.Holding:
		status, label = "waiting", "waiting"
	case s.Passed:
		status, label = "ok", "passed"
	}
	return h.Div(h.Class("gate"), h.Data("status", status), h.Span(g.Text("gate"), h.Small(g.Text(label))))
}

func stageReports(s stageView) g.Node {
	return g.Group{
		line(h.H3(h.ID(s.Anchor), g.Text(s.Name), remark(s.Mode))),
		each(s.Agents, agentReport),
		g.If(s.CheckStatus == job.ChildFailed, failedCheck(s)),
	}
}

func agentReport(a agentView) g.Node {
	return line(h.Article(h.Class("agent"), h.ID(a.Anchor), lines(
		h.H4(g.Text(a.Name), badge(a.Status)),
		g.Group{reason(a.Reason), h.P(h.Class("text task"), g.Text(a.Works))},
		h.Div(h.Class("md"), a.Summary),
		g.If(a.Report.Status != "", agentFacts(a)),
		transcript(a.Transcript),
	)))
}

func agentFacts(a agentView) g.Node {
	r := a.Report
	reviews := fmt.Sprintf("reviews: %d approved, %d rejected", r.ReviewsApproved, r.ReviewsDenied)
	changed := each(r.Files, func(path string) g.Node { return g.Group{space, h.Code(g.Text(path))} })
	return h.P(h.Class("meta"),
		g.Text(r.Provider+":"+r.Model),
		dotted(text.Count(r.Rounds, "round")),
		dotted(text.Count(r.ToolCalls, "call")),
		dotted(cost(a.Used.Usage, 0)),
		g.If(r.ReviewsApproved+r.ReviewsDenied > 0, dotted(reviews)),
		g.If(a.Reuse != "", dotted("reuses "+a.Reuse)),
		g.If(len(r.Files) > 0, g.Group{dotted("changed"), changed}),
	)
}

func transcript(c conversation) g.Node {
	if len(c.Entries) == 0 {
		return problem(c.Problem)
	}
	failures := g.If(len(c.Failed) > 0, remark(text.Count(len(c.Failed), "failure")))
	return h.Details(h.Class("transcript"), line(h.Summary(g.Text("Full transcript"), failures)), messages(c))
}

func failedCheck(s stageView) g.Node {
	return line(h.Div(h.Class("msg call failed"), h.ID(s.checkAnchor()),
		h.Details(h.Open(),
			line(foldLabel("check", g.Text(s.Check), "failed")),
			h.Pre(h.Class("reason"), g.Text(s.CheckReason)),
			h.Pre(g.Text(s.CheckOutput)),
		),
		permalink(s.checkAnchor()),
	))
}
