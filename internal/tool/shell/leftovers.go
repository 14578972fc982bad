package shell

import (
	"errors"
	"maps"
	"os"
	"slices"

	"cell/internal/safety/effect"
	"cell/internal/sys/proc"
)

// finished is a foreground command that may have left processes behind, as
// `server &` and `service nginx start` do.
type finished struct {
	line    string
	process proc.Process
}

func (s *Shell) remember(c effect.Command, r *running) {
	if !s.options.KeepAll || c.Where != effect.Unconfined {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = append(s.finished, finished{c.Line, r.process})
}

// keepLeftovers lets go of what the finished commands left running.
func (s *Shell) keepLeftovers() (all []Kept) {
	s.mu.Lock()
	commands, active := s.finished, slices.Collect(maps.Keys(s.active))
	s.mu.Unlock()
	for _, c := range commands {
		pids, err := c.process.Keep()
		at := slices.IndexFunc(active, func(r *running) bool { return r.process == c.process })
		if err == nil && at >= 0 {
			err = s.release(active[at])
		}
		if err != nil {
			c.process.Kill()
		}
		if len(pids) > 0 || err != nil {
			all = append(all, Kept{Background: Background{Command: c.line}, PIDs: pids, Err: err})
		}
	}
	return all
}

// release puts a command out of the reach of Close. Relays take over the pipes
// that are still held, since a process dies of writing to one that nobody reads.
func (s *Shell) release(r *running) error {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer nowhere.Close()
	for _, p := range r.pipes {
		source, err := duplicate(p.file)
		if err != nil && !p.held() {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(startRelay(source, nowhere), source.Close()); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, r)
	return nil
}
