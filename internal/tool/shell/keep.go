package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"cell/internal/safety/effect"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
)

// relayArg runs the binary as a relay, which takes cell's place at a kept command's pipe or terminal.
const relayArg = "--internal-job-relay"

// Kept is a background command that was to outlive cell. With no ID, it is what a foreground command left.
type Kept struct {
	Background
	PIDs     []int // the processes to end, to stop it
	Jailed   bool
	Terminal bool
	Timed    bool  // it had a timeout, which is now gone
	Err      error // why it was ended after all
}

// String says what became of the command. It holds untrusted text.
func (k Kept) String() string {
	name := fmt.Sprintf("%s (%s)", k.ID, text.Head(k.Command, 80))
	if k.ID == "" {
		name = fmt.Sprintf("what a command (%s) left running", text.Head(k.Command, 80))
	}
	if k.Err != nil {
		return fmt.Sprintf("could not keep %s, so it was ended: %v", name, k.Err)
	}
	pids := strings.Trim(fmt.Sprint(k.PIDs), "[]")
	line := fmt.Sprintf("kept %s as pid %s; its output goes to %s", name, pids, cmp.Or(k.Output, os.DevNull))
	if k.Jailed {
		line += "; it stays in the jail, where its ports may be out of reach"
	}
	if k.Terminal {
		line += "; nothing can type into it any more"
	}
	if k.Timed {
		line += "; its timeout no longer applies"
	}
	return line
}

// Keep lets go of the background commands that still have a process, so that they outlive cell.
// It needs [Options.Keepable], and only Close may follow it.
func (s *Shell) Keep() (all []Kept) {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for _, b := range s.backgrounds.all() {
		info := b.snapshot(0)
		if info.State != Running && info.State != Exited {
			continue
		}
		pids, err := b.run.process.Keep()
		if err == nil && len(pids) == 0 || err != nil && info.State == Exited {
			continue
		}
		if err == nil {
			err = b.handOver()
		}
		if err != nil {
			b.run.process.Kill()
		} else {
			s.forget(b)
		}
		all = append(all, Kept{
			Background: info, PIDs: pids, Err: err,
			Jailed: b.where != effect.Unconfined, Terminal: b.run.keyboard != nil, Timed: b.timed && info.State == Running,
		})
	}
	return append(all, s.keepLeftovers()...)
}

// forget puts a command out of the reach of Close, and of its timeout.
func (s *Shell) forget(b *background) {
	b.run.kept.Store(true)
	s.backgrounds.remove(b)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, b.run)
}

// handOver stops reading the command's output, and starts a relay that goes on from the same byte.
func (b *background) handOver() error {
	p := b.run.pipes[0]
	from := p.file
	if b.run.keyboard != nil {
		from = b.run.keyboard
	}
	source, err := duplicate(from)
	if err != nil && !b.run.held() {
		return nil // nothing writes there any more
	} else if err != nil {
		return err
	}
	defer source.Close()
	_ = p.file.Close()
	<-p.closed
	b.output.close()

	file, err := os.OpenFile(b.info.Output, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return startRelay(source, file)
}

// startRelay copies source to file for as long as anything writes to it.
func startRelay(source, file *os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	relay := &exec.Cmd{Path: self, Args: []string{"cell", relayArg}, Dir: "/", Env: []string{}}
	relay.Stdin, relay.Stdout = source, file
	detach(relay)
	if err := relay.Start(); err != nil {
		return err
	}
	return relay.Process.Release()
}

// Main runs the relay if args ask for it: it cleans stdin into the file on stdout, within that file's limit.
func Main(args []string) (code int, handled bool) {
	if len(args) != 1 || args[0] != relayArg {
		return 0, false
	}
	info, err := os.Stdout.Stat()
	if err != nil {
		return 1, true
	}
	file := &outputFile{file: os.Stdout, size: int(info.Size()), full: info.Size() > int64(maxFile-len(fullNotice))}
	output := &cleaner{emit: file.add}
	drained := make(chan struct{})
	go func() {
		defer crash.Guard(context.Background())
		defer close(drained)
		_, _ = io.Copy(output, os.Stdin) // a terminal ends with an error
	}()
	tickUntil(drained, output.flush)
	output.close()
	holdTerminal(os.Stdin)
	return 0, true
}
