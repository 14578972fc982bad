package shell

import (
	"context"
	"path/filepath"
	"runtime"
	"testing"

	"cell/internal/sys/crash"
	"cell/internal/sys/proc/proctest"
)

func TestBackgroundCommandOutlivesItsTurnAndReportsItsEnd(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "mkfifo go"})
	turn, endTurn := context.WithCancel(t.Context())
	got, err := r.try(turn, args{"cmd": "printf 'ready '; cat go >&2; exit 4", "background": true})
	endTurn()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, got.Text, "started job-1", r.output+"/job-1.log")
	proctest.Eventually(t, "an unfinished line", func() bool { return r.saved("job-1.log") == "ready " })
	r.exec(args{"cmd": "echo done >go"})
	background := <-r.ended
	contains(t, background.String(), "job-1 exited", "ready done\nexitcode=4")
	if saved := r.saved("job-1.log"); saved != "ready done\n" || r.Backgrounds()[0] != background {
		t.Errorf("saved %q, listed %+v", saved, r.Backgrounds())
	}
}

func TestBackgroundCommandsEnd(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"stop":        func(r *rig) { contains(r.t, r.exec(args{"stop": "job-1"}), "job-1 stopped") },
		"bare number": func(r *rig) { r.exec(args{"stop": 1}) },
		"with cmd":    func(r *rig) { contains(r.t, r.exec(args{"stop": "job-1", "cmd": "true"}), "cmd was not run") },
		"Close":       (*rig).Close,
	} {
		t.Run(name, func(t *testing.T) {
			r, witness := newRig(t), proctest.NewWitness(t)
			r.exec(args{"cmd": witness.Watch("sleep 999 | cat"), "background": true})
			if !witness.Alive() {
				t.Fatal("the job is not running")
			}
			end(r)
			if witness.Alive() || r.Backgrounds()[0].State != Stopped || len(r.ended) > 0 {
				t.Errorf("alive: %t, jobs: %+v, notices: %d", witness.Alive(), r.Backgrounds(), len(r.ended))
			}
		})
	}
}

func TestBackgroundCommandTimesOut(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "sleep 999", "background": true, "timeout": 0.05})
	contains(t, (<-r.ended).String(), "job-1 timed out", "exitcode=124")
}

func TestStopEndsWhatACommandLeftBehind(t *testing.T) {
	r, witness := newRig(t), proctest.NewWitness(t)
	r.exec(args{"cmd": witness.Watch("sleep 999 &"), "background": true})
	<-r.ended
	r.exec(args{"stop": "job-1"})
	if witness.Alive() {
		t.Error("a process is left")
	}
}

func TestJunkStopBesideACommand(t *testing.T) {
	contains(t, newRig(t).exec(args{"cmd": "echo ran", "stop": false}), "ran\n")
}

func TestPollingIsWaiting(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "sleep 999", "background": true})
	file := filepath.Join(r.output, "job-1.log")
	for _, running := range []bool{true, false} {
		for line, polls := range map[string]bool{
			"tail " + file: true, "sleep 2; make check": true,
			"cat job-10.log": false, "go test -run Sleeper": false,
		} {
			if plan, err := r.plan(args{"cmd": line}); err != nil || plan.Waits != (polls && running) {
				t.Errorf("%s, running %t: got %+v, %v", line, running, plan, err)
			}
		}
		if r.Writing(file) != running || r.Writing(r.dir) {
			t.Errorf("Writing is wrong when running is %t", running)
		}
		r.exec(args{"stop": "job-1"})
	}
}

func TestPanicInTheBackgroundCleansUpFirst(t *testing.T) {
	r := newRig(t)
	turnEnded, cleaned := make(chan struct{}), make(chan struct{})
	r.options.BackgroundEnded = func(Background) {
		<-turnEnded
		panic("a fault")
	}
	turn, endTurn := context.WithCancel(crash.Before(t.Context(), func() {
		close(cleaned)
		runtime.Goexit() // or the panic would go on, and end the tests
	}))
	_, err := r.try(turn, args{"cmd": "true", "background": true})
	endTurn()
	close(turnEnded)
	if err != nil {
		t.Fatal(err)
	}
	<-cleaned // with no guard, or one on another context, the panic ends the tests instead
}
