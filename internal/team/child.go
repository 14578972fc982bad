package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/safety/untrusted"
	"cell/internal/state/session"
	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/tool"
	noticetool "cell/internal/tool/notice"
)

// mostSummary bounds a report. The transcript has it all.
const mostSummary = 64 << 10

// child is one run of one child. Its fields are its own goroutine's, since
// calls that change files never run at once. Others use only its [control].
type child struct {
	job.Child
	*control
	run    *run
	agent  Agent // that of the latest turn
	report job.Report
	// heirTo are the children of its serial stage that have done their task, and so hand their files on.
	heirTo []string
	// rejections counts the reviews that it has lost in this run.
	rejections int
	// standing is how each file of the present call stood when its lease was checked.
	standing map[string]standing
}

func (c *child) fullName() string { return c.run.id + "/" + c.Name }

func (c *child) announce(topic, format string, args ...any) {
	c.run.Supervisor.Announce("teamwork/"+c.fullName(), topic, fmt.Sprintf(format, args...))
}

// child runs one child and saves its report. Only a failure to save is an error.
func (r *run) child(ctx context.Context, stage int, name string) error {
	plan := r.plan.Child(name)
	if plan == nil {
		return fmt.Errorf("a stage names the child %q, which the job does not have", name)
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil
	}
	c := r.newChild(*plan, stage)
	c.ReadOnly = c.ReadOnly || isAllReadOnly(ctx)
	ctx, c.control = r.enlist(ctx, c.fullName())
	defer r.dismiss(c.fullName())

	c.announce("worker", "%s started", name)
	c.conclude(ctx, c.work(ctx))
	if err := r.update(func(j *job.Job) { j.Reports[name] = c.report }); err != nil {
		return err
	}
	news := c.report.Status
	if news == job.ChildFailed { // the report itself is told once, with the job's outcome
		why, _, _ := strings.Cut(c.report.Summary, "\n")
		news += ": " + text.Excerpt(why, 200)
	}
	c.announce("worker", "%s %s", name, news)
	return nil
}

// newChild goes on from the child's earlier report, if it has one.
func (r *run) newChild(plan job.Child, stage int) *child {
	j := r.latest()
	c := &child{Child: plan, run: r, report: j.Reports[plan.Name]}
	c.Stage = stage
	c.report.Reused, c.report.Files, c.report.Patch = plan.Reuse != "", slices.Clone(c.report.Files), ""
	s := j.Stages()[stage]
	if s.Mode != job.Parallel {
		c.heirTo = slices.DeleteFunc(slices.Clone(s.Workers), func(name string) bool {
			return !j.Finished(name) && j.Reports[name].Status != job.ChildRetrying
		})
	}
	return c
}

func failure(err error) chat.Outcome { return chat.Outcome{Ending: chat.Failed, Err: err} }

func (c *child) work(ctx context.Context) (outcome chat.Outcome) {
	defer func() {
		if p := recover(); p != nil { // one child's fault must not end its siblings
			outcome = failure(fmt.Errorf("a fault in cell: %v", p))
		}
	}()
	transcript, err := session.OpenTranscript(c.run.jobs.Transcript(c.run.id, c.Name))
	if err != nil {
		return failure(err)
	}
	defer transcript.Close()

	spec, err := c.spec(ctx, transcript)
	if err != nil {
		return failure(err)
	}
	opening := briefer{c}.opening(transcript.Messages())
	if hasOwnWorkspace(c) {
		return ownWorkspace{c, spec}.work(ctx, opening)
	}
	outcome = c.turn(ctx, spec, opening...)
	if c.Workspace == job.Own && !c.run.plan.Child(c.Name).ReadOnly {
		outcome.Text += "\n[The session's mode let it change nothing, so it had no workspace of its own.]"
	}
	return outcome
}

// spec describes the child as an agent in the shared workspace, held by leases and reviews.
func (c *child) spec(ctx context.Context, transcript agent.Transcript) (agent.Spec, error) {
	model, err := c.model(ctx)
	if err != nil {
		return agent.Spec{}, err
	}
	c.report.Provider, c.report.Model, _ = strings.Cut(model.Name(), ":")

	return c.withKind(agent.Spec{
		Name: c.fullName(), Workspace: c.run.Workspace, Transcript: transcript, Inbox: c.steering.inbox,
		Model: func(context.Context) (llm.Model, error) { return model, nil },
		Think: c.Think,

		Tools:      []tool.Tool{noticetool.Child{Supervisor: c.run.Notices, Name: "teamwork/" + c.fullName()}},
		MayRewrite: func(path string) bool { return c.run.Leases.open(c, path) },
		Checks: func(gate call.Check) []call.Check {
			return []call.Check{c.checkReadOnly, c.checkLeases, gate, c.checkChanges}
		},
		Wrappers: []call.Wrapper{c.own},
		Compacted: func(report string) {
			c.announce("compact", "%s %s. Stop the job if it should not go on", c.Name, report)
		},
	}), nil
}

// turn runs the child until it answers or cannot go on, and adds its rounds and
// calls to the report. When it returns, the child's commands have ended. It may
// be called again, to go on from the same transcript.
func (c *child) turn(ctx context.Context, spec agent.Spec, opening ...*chat.Message) chat.Outcome {
	c.agent = c.run.Supervisor.NewAgent(spec)
	defer func() {
		if err := c.agent.Close(); err != nil {
			c.run.Log.Warnf("core", "%s: %v", spec.Name, err)
		}
	}()
	for {
		c.steering.open()
		outcome := c.agent.Turn(ctx, opening...)
		c.report.Rounds += outcome.Rounds
		c.report.ToolCalls += outcome.Calls

		opening = c.steering.close()
		switch {
		case len(opening) == 0:
			return outcome
		case outcome.Ending != chat.Answered: // the words wait in the transcript until it is resumed
			outcome.Err = errors.Join(outcome.Err, spec.Transcript.Append(opening...))
			return outcome
		}
	}
}

func (c *child) conclude(ctx context.Context, o chat.Outcome) {
	status, summary := job.ChildOK, o.Text
	switch {
	case o.Ending == chat.Answered && c.lockedOut():
		status = job.ChildFailed
		summary = fmt.Sprintf("[failed: the reviewer rejected %s, which is the limit]\n%s",
			text.Count(c.rejections, "change"), o.Text)
	case o.Ending == chat.Answered:
	case ctx.Err() != nil:
		status = job.ChildStopped
	default:
		status = job.ChildFailed
		summary = fmt.Sprintf("[%s: %v]\n%s", o.Ending, cmp.Or(o.Err, errors.New("the user said no")), o.Text)
	}
	c.report.Status = status
	c.report.Summary = untrusted.Filter(text.Middle(strings.TrimSpace(summary), mostSummary))
}

// Report returns a child's report. For one that has none, as after a crash, it
// makes one from the child's last text.
func Report(s *job.Store, j *job.Job, name string) (job.Report, bool) {
	report, ok := j.Reports[name]
	if ok && report.Summary != "" {
		return report, true
	}
	messages, _ := s.Messages(j.ID, name) // with none, there is nothing to fall back on
	for _, m := range messages {
		if m.Role == chat.Assistant && m.Content != "" {
			report.Summary, ok = m.Content, true
		}
	}
	if report.Status == "" && j.Status != job.Running {
		report.Status = job.ChildStopped
	}
	report.Summary = untrusted.Filter(text.Middle(report.Summary, mostSummary))
	return report, ok
}
