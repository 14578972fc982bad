// Package team runs jobs: child agents, in stages, under a supervisor.
//
// A child is the ordinary loop with a transcript of its own. What makes it a
// child is its gate: leases decide which files it may change, a review judges
// each change to a file that it was granted, and its commands run where they can
// change nothing. Progress is saved after every child, so a job resumes in any
// later process.
package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
)

// Supervisor is the session that a team works for.
type Supervisor interface {
	// Spawn makes an agent, and its system message. end stops its commands.
	Spawn(context.Context, Spawn) (child *agent.Agent, system *chat.Message, end func(), err error)
	// Reviewer returns a new client for the session's model.
	Reviewer(context.Context) (llm.Model, error)
	// Check runs a command under the supervisor's own approval rules.
	Check(ctx context.Context, id, command string) (output string, passed bool)
	// Announce sends the supervisor a notice.
	Announce(from, topic, body string)
	// Conversation is the supervisor's own history.
	Conversation() []*chat.Message
	// Remember is told that the session holds a job, and so is worth resuming.
	Remember()
	// Siblings returns the folders of this directory's other sessions.
	Siblings() []string
}

// Spawn is what sets a child apart from the main agent.
type Spawn struct {
	Job, Name  string
	Settings   job.Settings
	Transcript agent.Transcript
	// MayRewrite says which existing files its write may replace.
	MayRewrite func(path string) bool
}

// Options are what a [Team] is made from.
type Options struct {
	Folder     string // the session's
	Workspace  *workspace.Workspace
	Config     func() *config.Config
	Leases     *Leases
	Supervisor Supervisor
}

// Team is the jobs of one session.
type Team struct {
	Options
	jobs   *job.Store
	broken error         // why there is no store
	slots  chan struct{} // one for each child that is running

	mu      sync.Mutex
	running map[string]*run
	ran     []string // the jobs that this process has started
}

// Open reads a session's jobs. The caller holds the session's lock, so a job that
// is marked as running was cut short, and is marked as failed. Despite an error
// the team can be used: its methods fail.
func Open(o Options) (*Team, error) {
	t := &Team{Options: o, running: map[string]*run{}, slots: make(chan struct{}, o.Config().ThreadPoolSize)}
	if t.jobs, t.broken = job.Open(o.Folder); t.broken != nil {
		return t, t.broken
	}
	var err error
	for _, j := range t.jobs.All() {
		if j.Status == job.Running {
			_, failure := t.jobs.Update(j.ID, func(j *job.Job) error {
				j.Status, j.Error = job.Failed, "cell stopped while it ran; run it again to finish it"
				return nil
			})
			err = errors.Join(err, failure)
		}
	}
	return t, err
}

// Jobs returns the session's jobs.
func (t *Team) Jobs() (*job.Store, error) { return t.jobs, t.broken }

// Siblings returns the jobs of this directory's other sessions, only to be read.
func (t *Team) Siblings() (stores []*job.Store) {
	for _, folder := range t.Supervisor.Siblings() {
		if s, err := job.Open(folder); err == nil && len(s.All()) > 0 {
			stores = append(stores, s)
		}
	}
	return stores
}

// Add stores a new job, and gives it its id.
func (t *Team) Add(j *job.Job) error {
	if t.broken != nil {
		return t.broken
	}
	j.Cwd = t.Workspace.Dir
	if err := t.jobs.Add(j); err != nil {
		return err
	}
	t.Supervisor.Remember()
	return nil
}

// Run starts or resumes a job, and returns it when it has ended or must wait.
// When ctx is done the job is stopped.
func (t *Team) Run(ctx context.Context, id string) (*job.Job, error) {
	r, err := t.start(ctx, id)
	if err != nil {
		return nil, err
	}
	<-r.done
	return t.jobs.Get(id)
}

// Start is [Team.Run] in the background.
func (t *Team) Start(id string) error {
	_, err := t.start(context.Background(), id)
	return err
}

func (t *Team) start(ctx context.Context, id string) (*run, error) {
	if t.broken != nil {
		return nil, t.broken
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	j, err := t.jobs.Update(id, func(j *job.Job) error {
		switch {
		case t.running[id] != nil:
			return fmt.Errorf("%s is already running", id)
		case j.Status == job.Completed:
			return fmt.Errorf("%s is completed; read its reports, or reuse a child in a new job", id)
		case len(j.List) == 0:
			return fmt.Errorf("%s has no children yet", id)
		}
		j.Status, j.Stopped, j.Error, j.CompletedAt = job.Running, false, "", 0
		if j.StartedAt == 0 {
			j.StartedAt = time.Now().Unix()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.Supervisor.Remember()

	r := &run{Team: t, plan: j, done: make(chan struct{})}
	ctx, r.cancel = context.WithCancelCause(ctx)
	t.running[id], t.ran = r, append(t.ran, id)
	go func() {
		defer close(r.done)
		defer crash.Guard(ctx)
		r.toEnd(ctx)
	}()
	return r, nil
}

var errStopped = errors.New("the job was stopped")

// Stop interrupts a running job, and returns once its progress is saved.
func (t *Team) Stop(id string) error {
	t.mu.Lock()
	r := t.running[id]
	t.mu.Unlock()
	if r == nil {
		return fmt.Errorf("%.60s is not running", id)
	}
	r.cancel(errStopped)
	<-r.done
	return nil
}

func (t *Team) runs() []*run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.running))
}

// Running returns the id of a job that is running, or "".
func (t *Team) Running() string {
	if runs := t.runs(); len(runs) > 0 {
		return runs[0].plan.ID
	}
	return ""
}

// Wait returns when no job is running. Once ctx is done, it stops them.
func (t *Team) Wait(ctx context.Context) {
	runs := t.runs()
	for _, r := range runs {
		defer context.AfterFunc(ctx, func() { r.cancel(errStopped) })()
	}
	for _, r := range runs {
		<-r.done
	}
}

// Close stops the jobs that are running.
func (t *Team) Close() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	t.Wait(ctx)
}

// Waiting returns the jobs that this process ran and left at a gate or a failed check.
func (t *Team) Waiting() (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range t.ran {
		if j, err := t.jobs.Get(id); err == nil && j.Status == job.Waiting && !j.Stopped && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
