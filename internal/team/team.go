// Package team runs jobs: child agents, in stages, under a supervisor.
//
// A child is the ordinary loop with a transcript of its own. What makes it a
// child is its checks: leases decide which files it may change, a review judges
// each change to a file that it was granted, and its commands run where they can
// change nothing. Progress is saved after every child, so a job resumes in any
// later process.
package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"cell/internal/agent"
	"cell/internal/agent/inbox"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/safety/jail"
	"cell/internal/state/config"
	"cell/internal/state/notice"
	"cell/internal/sys/crash"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
	"cell/internal/team/view"
	"cell/internal/tool"
)

// Supervisor is the session that a team works for.
type Supervisor interface {
	NewAgent(agent.Spec) Agent
	// NewInbox returns an inbox for the child JOB/NAME.
	NewInbox(name string) *inbox.Inbox
	// Check runs a command under the supervisor's own approval rules.
	Check(ctx context.Context, id, command string) Checked
	// Step names the step of history that a change made now counts towards. See [Team.Undone].
	Step() int64
	// Jail is how a child's commands are confined.
	Jail() jail.Options
	// Merge makes the one call of a tool that changes the workspace for a child, as a step that undo records.
	Merge(ctx context.Context, child string, merge tool.Tool, checks agent.Checks) error
	// Announce sends the supervisor a notice.
	Announce(from, topic, body string)
	// Reported is told that a job's outcome has been given to the model, or else to the
	// person. What was announced of the job until then is no longer news.
	Reported(id string, toModel bool)
	// Conversation is the supervisor's own history.
	Conversation() []*chat.Message
	// Remember is told that the session holds a job, and so is worth resuming.
	Remember()
	// Siblings returns the folders of this directory's other sessions.
	Siblings() []string
}

// Checked is what came of a stage's check.
type Checked struct {
	Output string
	Passed bool
	// Refused says that it was not allowed to run to its end, which no child can mend.
	Refused bool
}

// Agent is a child as its supervisor made it.
type Agent interface {
	Turn(ctx context.Context, opening ...*chat.Message) chat.Outcome
	// Consult makes one request apart from the conversation, as this agent's usage.
	Consult(ctx context.Context, model llm.Model, system, request string) (string, error)
	// Close ends its commands.
	Close() error
}

// Options are what a [Team] is made from.
type Options struct {
	Folder     string // the session's
	Workspace  *workspace.Workspace
	Config     func() *config.Config
	Models     *provider.Models
	Notices    *notice.Box // the supervisor's
	Leases     *Leases
	Views      *view.Group
	Environ    []string
	Log        *store.Log
	Supervisor Supervisor

	// Kinds returns the agents that a child may be.
	Kinds    func() []job.Kind
	WarnOnce func(text string)
}

// Team is the jobs of one session.
type Team struct {
	Options
	jobs   *job.Store
	broken error         // why there is no store
	slots  chan struct{} // one for each child that is running

	mu   sync.Mutex
	runs []*run   // each until its last notice is sent
	ran  []string // the jobs that this process has started
	// working has the children that are running, by JOB/NAME.
	working map[string]*control
}

// Open reads a session's jobs. The caller holds the session's lock, so a job that
// is marked as running was cut short, and is marked as failed. Despite an error
// the team can be used: its methods fail.
func Open(o Options) (*Team, error) {
	t := &Team{Options: o, slots: make(chan struct{}, o.Config().ThreadPoolSize), working: map[string]*control{}}
	t.jobs, t.broken = job.Open(o.Folder)
	if t.broken != nil {
		return t, errors.Join(t.broken, view.RecoverAll(o.Workspace, o.Environ))
	}
	var err error
	for _, j := range t.jobs.All() {
		if j.Status == job.Running {
			err = errors.Join(err, recoverMerges(t, j))
			err = errors.Join(err, t.jobs.Record(j.ID, func(j *job.Job) { markCrashed(t.Workspace, j) }))
		}
	}
	return t, errors.Join(err, view.RecoverAll(o.Workspace, o.Environ))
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
	t.Supervisor.Reported(id, false)
	return t.jobs.Get(id)
}

// Start is [Team.Run] in the background. The job outlives ctx.
func (t *Team) Start(ctx context.Context, id string) error {
	_, err := t.start(context.WithoutCancel(ctx), id)
	return err
}

func (t *Team) start(ctx context.Context, id string) (*run, error) {
	if t.broken != nil {
		return nil, t.broken
	}
	// The run is listed first, so that a job marked as running can always be stopped.
	r := &run{Team: t, id: id, done: make(chan struct{})}
	ctx, r.cancel = context.WithCancelCause(ctx)
	t.mu.Lock()
	t.runs = append(t.runs, r)
	t.mu.Unlock()

	var err error
	r.plan, err = t.jobs.Update(id, func(j *job.Job) error { return markRunning(t.Workspace, j) })
	if err != nil {
		t.unlist(r)
		return nil, err
	}
	t.mu.Lock()
	t.ran = append(t.ran, id)
	t.mu.Unlock()
	t.Supervisor.Remember()

	go func() {
		defer t.unlist(r)
		defer crash.Guard(ctx)
		r.toEnd(ctx)
	}()
	return r, nil
}

func markRunning(ws *workspace.Workspace, j *job.Job) error {
	switch {
	case j.Status == job.Running:
		return fmt.Errorf("%s is already running", j.ID)
	case j.Status == job.Completed:
		return fmt.Errorf("%s is completed; read its reports, or reuse a child in a new job", j.ID)
	case len(j.List) == 0:
		return fmt.Errorf("%s has no children yet", j.ID)
	}
	j.Status, j.Stopped, j.Error, j.CompletedAt, j.Undone = job.Running, false, "", 0, nil
	recoverFiles(ws, j)
	if j.StartedAt == 0 {
		j.StartedAt = time.Now().Unix()
	}
	return nil
}

func (t *Team) unlist(r *run) {
	r.cancel(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.runs = slices.DeleteFunc(t.runs, func(listed *run) bool { return listed == r })
	close(r.done)
}

func (t *Team) listed() []*run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.runs)
}

var errStopped = errors.New("the job was stopped")

// Stop interrupts a running job, and returns once its progress is saved.
func (t *Team) Stop(id string) error {
	runs := slices.DeleteFunc(t.listed(), func(r *run) bool { return r.id != id })
	if len(runs) == 0 {
		return fmt.Errorf("%.60s is not running", id)
	}
	stop(runs)
	return nil
}

// Interrupt stops the running jobs, and returns their ids. It does not wait, so a child may call it.
func (t *Team) Interrupt(cause error) (ids []string) {
	for _, r := range t.listed() {
		if !r.ending.Load() {
			r.cancel(cause)
			ids = append(ids, r.id)
		}
	}
	return ids
}

func stop(runs []*run) {
	for _, r := range runs {
		r.cancel(errStopped)
	}
	for _, r := range runs {
		<-r.done
	}
}

// Running returns the ids of the jobs that are running.
func (t *Team) Running() (ids []string) {
	for _, r := range t.listed() {
		if !r.ending.Load() {
			ids = append(ids, r.id)
		}
	}
	return ids
}

// Wait returns when no job is running. Once ctx is done, it stops them.
func (t *Team) Wait(ctx context.Context) {
	for _, r := range t.listed() {
		select {
		case <-r.done:
		case <-ctx.Done():
			t.Close()
		}
	}
}

// Close stops the jobs that are running.
func (t *Team) Close() { stop(t.listed()) }

// Waiting returns the jobs that this process ran and left at a pause or a failed check.
func (t *Team) Waiting() (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range t.ran {
		j, err := t.jobs.Get(id)
		if err == nil && j.Status == job.Waiting && !j.Stopped && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
