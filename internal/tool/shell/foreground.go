package shell

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/jail"
	"cell/internal/sys/crash"
	"cell/internal/tool"
)

// liveInterval is how often output is shown, or added to a background command's file unfinished.
const liveInterval = 100 * time.Millisecond

func (s *Shell) run(
	ctx context.Context, rt tool.Runtime, c effect.Command, timeout time.Duration,
) (tool.Result, error) {
	output := newCapture(s.createOutput, cmp.Or(rt.Limit, tool.MaxResult))
	stdout, stderr := output.into(&output.stdout), output.into(&output.stderr)
	r, err := s.start(ctx, rt.Source, c, false, nil, stdout, stderr)
	if err != nil {
		return tool.Result{}, err
	}
	// Waiting has its own goroutine, so that a slow screen cannot delay a kill.
	ended := make(chan outcome, 1)
	go func() {
		defer crash.Guard(ctx)
		ended <- r.wait(ctx, timeout)
	}()
	o := tickUntil(ended, func() { output.report(rt.Progress) })
	s.remember(c, r)
	stdout.close()
	stderr.close()
	output.report(rt.Progress)

	var footer string
	switch {
	case o.err != nil:
		footer = fmt.Sprintf("[lost track of the command: %v]\n", o.err)
	case o.state == TimedOut:
		footer = fmt.Sprintf("[timed out after %g s; give a longer timeout, or run it in the background]\n",
			timeout.Seconds())
	case o.state == Stopped:
		footer = "[stopped by the user before it finished]\n"
	case r.held() && c.Where != effect.Scratch:
		footer = "[it left a process running, whose further output is dropped; use background to keep it]\n"
	}
	footer += cmp.Or(stdout.hint(), stderr.hint())
	discarded := r.discarded()
	footer += discardedNote(s.options.Workspace, discarded)
	if r.link.Denial() == nil { // or the cause is known, and leaving the jail is not the way on
		footer += jailNote(c.Where, ending{
			line: c.Line, timedOut: o.state == TimedOut, code: o.code, noUnixSockets: !jail.HasUnixSockets(),
			stdout: output.stdout.tail.last(maxLive), stderr: output.stderr.tail.last(maxLive),
		}, discarded.ReadOnly)
	}
	footer += r.link.Notes()
	exit := fmt.Sprintf("exitcode=%d", o.code)
	text := output.result(footer + exit)
	// A person sees the exit code from the call's heading.
	report := chat.Report{ExitCode: &o.code, Display: strings.TrimSuffix(text, exit), Saved: output.saved}
	if o.code != 0 {
		report.Display, report.Remarks = strings.TrimSuffix(report.Display, footer), footer
	}
	report.Display = strings.Replace(report.Display, output.savedNote(), "", 1)
	report.Display = cmp.Or(strings.TrimPrefix(report.Display, divider), "\n")
	return tool.Result{
		Text: text, IsError: o.code != 0 || o.err != nil, Untrusted: true, Denial: r.link.Denial(), Report: report,
	}, nil
}

func tickUntil[T any](done <-chan T, tick func()) T {
	ticker := time.NewTicker(liveInterval)
	defer ticker.Stop()
	for {
		select {
		case value := <-done:
			return value
		case <-ticker.C:
			tick()
		}
	}
}
