package team

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"cell/internal/team/job"
)

// run is one stretch of a job: from a start or a resumption until it ends or waits.
type run struct {
	*Team
	id     string
	plan   *job.Job    // as it was at the start
	ending atomic.Bool // its work is over, and only the outcome is left to record
	cancel context.CancelCauseFunc
	done   chan struct{}
}

// pause is a reason to wait for the supervisor.
type pause struct {
	why   string
	check bool // the plan did not ask for it: a check failed
}

func (p pause) Error() string { return p.why }

func (r *run) announce(topic, format string, args ...any) {
	r.Supervisor.Announce("teamwork/"+r.plan.ID, topic, fmt.Sprintf(format, args...))
}

// latest returns the job with its progress so far.
func (r *run) latest() *job.Job {
	j, _ := r.jobs.Get(r.plan.ID) // a running job cannot be removed
	return j
}

func (r *run) update(change func(*job.Job)) error { return r.jobs.Record(r.id, change) }

func (r *run) toEnd(ctx context.Context) {
	r.announce("job", "%s started", r.plan.ID)
	r.Leases.restore(r)
	err := r.stages(ctx)
	r.Leases.release(r)

	var news string
	id, status, topic := r.plan.ID, job.Waiting, "job"
	paused, isPause := errors.AsType[pause](err)
	stopped := err != nil && ctx.Err() != nil
	switch {
	case err == nil:
		status, news = job.Completed, "completed; its reports are ready"
	case stopped:
		news = "was stopped; running it again reruns only the unfinished children"
	case isPause:
		topic, news = "gate", "is waiting: "+paused.why
	default:
		status, news = job.Failed, "failed: "+err.Error()
	}

	// Whoever sees the status or the notice may resume the job, or undo it, at once.
	r.ending.Store(true)
	unsaved := r.update(func(j *job.Job) {
		j.Status, j.Stopped = status, stopped
		if status == job.Failed || paused.check && !stopped {
			j.Error = err.Error()
		}
		if status != job.Waiting {
			j.CompletedAt = time.Now().Unix()
		}
	})
	if unsaved != nil {
		r.announce("warning", "%s: %v", id, unsaved)
	}
	r.announce(topic, "%s %s", id, news)
}

func (r *run) stages(ctx context.Context) error {
	stages := r.plan.Stages()
	for n := max(r.plan.NextStage, 0); n < len(stages); n++ {
		if err := r.stage(ctx, n, stages[n]); err != nil {
			return err
		}
		if err := r.update(func(j *job.Job) { j.NextStage, j.Retry = n+1, nil }); err != nil {
			return err
		}
		if stages[n].Pause {
			const why = "stage %s ended at a gate. Read its reports, then run the job again, or edit its plan"
			return pause{why: fmt.Sprintf(why, stages[n].Name)}
		}
	}
	return nil
}
