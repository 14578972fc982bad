package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/sys/crash"
	"cell/internal/sys/text"
	"cell/internal/team/job"
)

// mostOutput bounds what is kept of a failed check's output.
const mostOutput = 8 << 10

// stage runs the children that have not finished, and then the check. While the
// check fails and retries are left, it does both again.
func (r *run) stage(ctx context.Context, n int, s job.Stage) error {
	for {
		if err := r.children(ctx, n, s); err != nil {
			return err
		}
		if s.Check == "" {
			break
		}
		checked := r.Supervisor.Check(ctx, r.id, s.Check)
		if checked.Passed {
			break
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := r.sendBack(s, checked); err != nil {
			return err
		}
	}
	if s.Name != "" {
		r.announce("stage", "stage %s ended", s.Name)
	}
	return nil
}

// children runs those of a stage that have not finished.
func (r *run) children(ctx context.Context, n int, s job.Stage) error {
	due := slices.DeleteFunc(slices.Clone(s.Workers), r.latest().Finished)
	if s.Name != "" && len(due) > 0 && r.latest().Retry == nil {
		r.announce("stage", "stage %s started: %s", s.Name, text.Excerpt(strings.Join(due, ", "), 200))
	}
	var all sync.WaitGroup
	unsaved := make([]error, len(due))
	for i, name := range due {
		if s.Mode == job.Parallel {
			all.Go(func() {
				defer crash.Guard(ctx)
				unsaved[i] = r.child(ctx, n, name)
			})
		} else {
			unsaved[i] = r.child(ctx, n, name)
		}
	}
	all.Wait()

	failed := slices.DeleteFunc(due, r.latest().Finished)
	if err := cmp.Or(unsaved...); err != nil {
		return err
	}
	if len(failed) > 0 {
		return fmt.Errorf("%s did not finish; running the job again reruns only the unfinished children",
			text.Excerpt(strings.Join(failed, ", "), 200))
	}
	return nil
}

// sendBack gives a failed check to the children that can mend it. One save counts
// the retry and makes them unfinished, so a crash neither loses nor adds one.
// If the check cannot go back, the error is the pause that the job makes.
func (r *run) sendBack(s job.Stage, checked Checked) error {
	retry := job.Retry{Count: 1, Output: text.Middle(checked.Output, mostOutput)}
	if last := r.latest().Retry; last != nil {
		retry.Count = last.Count + 1
	}
	wait := func(after string) pause {
		const why = "the check of stage %s did not pass%s, and runs again with the job.\n$ %s\n%s"
		return pause{fmt.Sprintf(why, s.Name, after, s.Check, retry.Output), true}
	}
	menders := slices.DeleteFunc(slices.Clone(s.Workers), func(name string) bool {
		c := r.plan.Child(name)
		return c == nil || c.ReadOnly
	})
	switch {
	case checked.Refused || len(menders) == 0 || s.Retries == 0:
		return wait("")
	case retry.Count > s.Retries: // whoever runs the job again grants as many more
		unsaved := r.update(func(j *job.Job) { j.Retry = nil })
		return cmp.Or[error](unsaved, wait(fmt.Sprintf(" after retry %d of %d", retry.Count-1, s.Retries)))
	}
	err := r.update(func(j *job.Job) {
		j.Retry = &retry
		for _, name := range menders {
			report := j.Reports[name]
			report.Status = job.ChildRetrying
			j.Reports[name] = report
		}
	})
	if err == nil {
		r.announce("stage", "the check of stage %s did not pass; retry %d of %d", s.Name, retry.Count, s.Retries)
	}
	return err
}
