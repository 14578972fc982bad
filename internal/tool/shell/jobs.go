package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"cell/internal/safety/effect"
	"cell/internal/sys/crash"
	"cell/internal/tool"
)

// jobTail is how much of a job's latest output is kept in memory.
const jobTail = 2 << 10

// State is how far a command has got.
type State string

// The states.
const (
	Running  State = "running"
	Exited   State = "exited"
	Stopped  State = "stopped"
	TimedOut State = "timed out"
)

// Job is a background command at one moment. Command and Tail are untrusted.
type Job struct {
	ID       string // job-N, unique in the session
	Command  string
	Output   string // the file's path
	State    State
	ExitCode int // unless Running
	Tail     string
}

// String reports on the job for a model: its state, file and latest output.
func (j Job) String() string {
	text := fmt.Sprintf("%s %s; its output is in %s\n%s", j.ID, j.State, j.Output, endLine(j.Tail))
	if j.State == Running {
		return text
	}
	return fmt.Sprintf("%sexitcode=%d", text, j.ExitCode)
}

type job struct {
	stop  context.CancelFunc
	ended chan struct{}
	run   *running

	mu   sync.Mutex
	info Job
	tail tail
}

func (j *job) snapshot(tailSize int) Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	info := j.info
	info.Tail = j.tail.last(tailSize)
	return info
}

// halt ends the job if it is running.
func (j *job) halt() {
	j.stop()
	<-j.ended
}

// Jobs lists the background jobs, ended ones too, oldest first.
func (s *Shell) Jobs() []Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	var jobs []Job
	for _, j := range s.jobs {
		jobs = append(jobs, j.snapshot(jobTail))
	}
	return jobs
}

// job finds a job by its id or bare number, or returns nil.
func (s *Shell) job(id string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range slices.Backward(s.jobs) { // an id is free again once its file is deleted
		if j.info.ID == id || j.info.ID == "job-"+id {
			return j
		}
	}
	return nil
}

// Writing reports whether a resolved path is the output file of a running job,
// so that reading it again and again is waiting, and not a loop.
func (s *Shell) Writing(path string) bool {
	return slices.ContainsFunc(s.Jobs(), func(j Job) bool {
		return j.State == Running && j.Output == filepath.ToSlash(path)
	})
}

// waitsOnJob reports whether a command looks like polling for a running job: it
// sleeps, or names the job, as the path of its file does.
func (s *Shell) waitsOnJob(line string) bool {
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool {
		return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	sleeps := slices.Contains(words, "sleep") || slices.Contains(words, "start-sleep")
	return slices.ContainsFunc(s.Jobs(), func(j Job) bool {
		return j.State == Running && (sleeps || slices.Contains(words, j.ID))
	})
}

func (s *Shell) runInBackground(ctx context.Context, c effect.Command, timeout time.Duration) (tool.Result, error) {
	file, err := s.createOutput("job")
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot make the job's output file: %w", err)
	}
	id := strings.TrimSuffix(path.Base(file.path()), ".log")
	j := &job{
		info: Job{ID: id, Command: c.Line, Output: file.path(), State: Running},
		tail: tail{size: jobTail}, ended: make(chan struct{}),
	}
	output := &cleaner{emit: func(text []byte) {
		file.add(text)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.tail.add(text)
	}}
	if j.run, err = s.start(c, output); err != nil {
		file.close()
		_ = os.Remove(file.path())
		return tool.Result{}, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // a job outlives its turn
	j.stop = stop
	s.mu.Lock()
	s.jobs = append(s.jobs, j)
	s.mu.Unlock()

	go s.supervise(ctx, j, output, timeout)
	go func() { // what the job leaves running keeps writing to its file
		defer crash.Guard(ctx)
		tickUntil(j.run.drained, output.flush)
		output.close()
		file.close()
	}()
	text := fmt.Sprintf("started %s; read its output in %s\nA notice will report its end; stop: %q ends it.\n%s",
		id, file.path(), id, jailNote(c.Where, 0, ""))
	return tool.Result{Text: strings.TrimSpace(text), Untrusted: true}, nil
}

func (s *Shell) supervise(ctx context.Context, j *job, output *cleaner, timeout time.Duration) {
	defer crash.Guard(ctx)
	o := j.run.wait(ctx, timeout)
	output.finish()
	j.mu.Lock()
	j.info.State, j.info.ExitCode = o.state, o.code
	j.mu.Unlock()
	close(j.ended)

	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if o.state != Stopped && !closed && s.options.JobEnded != nil {
		s.options.JobEnded(j.snapshot(jobTail))
	}
}

func (s *Shell) planStop(id string, withCommand bool) (*tool.Plan, error) {
	j := s.job(id)
	if j == nil {
		var ids []string
		for _, other := range s.Jobs() {
			if other.State == Running {
				ids = append(ids, other.ID)
			}
		}
		return nil, fmt.Errorf("there is no job %q; running: %s", id, cmp.Or(strings.Join(ids, ", "), "none"))
	}
	return &tool.Plan{Subject: "stop " + j.info.ID, Run: func(_ context.Context, rt tool.Runtime) (tool.Result, error) {
		if j.halt(); j.snapshot(0).State == Exited {
			j.run.process.Kill() // it may have left something running
		}
		text := j.snapshot(min(jobTail, cmp.Or(rt.Limit, tool.MaxResult)/2)).String()
		if withCommand {
			text = "[cmd was not run: send it in a call of its own]\n" + text
		}
		return tool.Result{Text: text, Untrusted: true}, nil
	}}, nil
}
