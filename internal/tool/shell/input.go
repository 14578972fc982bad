package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/safety/jail"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// How long a call waits for a background command's output.
const (
	promptTime = 250 * time.Millisecond // of silence after an unfinished line, which is taken for a prompt
	quietTime  = 2 * time.Second        // of silence after a whole line
	startWait  = 5 * time.Second        // in all, when a command starts in a terminal
	inputWait  = 10 * time.Second       // in all, after input or for a poll
)

// maxTyped bounds one input, together with the unfinished command before it.
const maxTyped = 64 << 10

const ctrlC = "\x03"

var errNoTerminal = errors.New("tty is not available on Windows; give the program its input through a pipe or a file")

// patience says when a call stops waiting for output.
type patience struct {
	limit, quiet time.Duration
	needsOutput  bool // silence counts only once something has come
}

// planInput plans typing into a background command, or with no keys, a poll.
func (s *Shell) planInput(id, keys string, timeout time.Duration) (*tool.Plan, error) {
	b, err := s.backgrounds.find(id)
	if err != nil {
		return nil, err
	}
	wait := patience{limit: cmp.Or(timeout, inputWait), quiet: cmp.Or(timeout, quietTime), needsOutput: keys == ""}
	b.mu.Lock()
	info, before := b.info, b.typing
	b.mu.Unlock()
	if keys == "" {
		run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
			b.attend()
			b.settle(ctx, time.Time{}, wait)
			return b.report(rt, ""), nil
		}
		return &tool.Plan{Subject: "poll " + info.ID, Waits: info.State == Running, Run: run}, nil
	}

	typing := before.With(keys)
	switch {
	case info.State != Running:
		return nil, fmt.Errorf("nothing was typed: %s has ended with code %d; leave input out to get its last output",
			info.ID, info.ExitCode)
	case b.run.keyboard == nil:
		return nil, fmt.Errorf("%s takes no input, as it was started without tty: true; stop ends it", info.ID)
	case keys != ctrlC && (len(typing.Keys()) > maxTyped || hasLongLine(typing.Keys())):
		return nil, fmt.Errorf("nothing was typed: a terminal takes lines of %d bytes, and %d KiB at once; "+
			"put it in a file. \\u0003 drops an unfinished command", maxTypedLine(), maxTyped>>10)
	}
	shown := showKeys(typing.Keys())
	plan := &tool.Plan{Subject: shown, Title: info.ID + " < " + showKeys(keys)}
	if keys != ctrlC { // which, like stop, can only end something
		target := fmt.Sprintf("%s (%s)", info.ID, text.Head(info.Command, 80))
		input := &effect.Input{Target: target, Where: b.where, Typing: typing}
		plan.Effects.Command = &effect.Command{Line: shown, Dir: typing.Dir, Input: input}
	}
	plan.Run = func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if c := plan.Effects.Command; c != nil && c.Where != b.where {
			return tool.Result{}, errors.New("nothing was typed: the gate has not approved it for where the job runs")
		}
		began := time.Now()
		sent, err := b.send(ctx, keys, wait.limit)
		after := before.With(keys[:sent]).Settled(gate.Variables(s.options.Workspace))
		b.mu.Lock()
		b.typing = after
		b.mu.Unlock()
		if err != nil {
			return tool.Result{}, fmt.Errorf("%s took only %d of %d bytes of input: %w", info.ID, sent, len(keys), err)
		}
		b.attend()
		b.settle(ctx, began, wait)
		note := ""
		if last := keys[len(keys)-1]; last >= ' ' {
			note = "[the input did not end in \\n, so Enter was not pressed]\n"
		}
		return b.report(rt, note), nil
	}
	return plan, nil
}

// maxTypedLine is the longest line that a terminal passes on whole. It drops the rest in silence.
func maxTypedLine() int {
	if runtime.GOOS == "linux" {
		return 4095
	}
	return 1023
}

func hasLongLine(keys string) bool {
	for line := range strings.SplitSeq(keys, "\n") {
		if len(line) > maxTypedLine() {
			return true
		}
	}
	return false
}

// showKeys writes control characters as a terminal echoes them, such as ^C.
func showKeys(keys string) string {
	var shown strings.Builder
	for _, key := range strings.TrimSuffix(keys, "\n") {
		if key < ' ' && key != '\n' && key != '\t' || key == 0x7f {
			shown.WriteByte('^')
			key ^= 0x40
		}
		shown.WriteRune(key)
	}
	return cmp.Or(shown.String(), "(Enter)")
}

// send types keys. It gives up on a program that does not read them.
func (b *background) send(ctx context.Context, keys string, limit time.Duration) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	keyboard := b.run.keyboard
	_ = keyboard.SetWriteDeadline(time.Now().Add(max(limit, time.Second)))
	defer context.AfterFunc(ctx, func() { _ = keyboard.SetWriteDeadline(time.Now()) })()
	return keyboard.WriteString(keys)
}

// attend says that a call will report on the command, so that its end needs no notice.
func (b *background) attend() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting++
}

// settle waits until the command ends or falls silent. Only output after since can be a prompt.
func (b *background) settle(ctx context.Context, since time.Time, p patience) {
	ctx, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	began := time.Now()
	ticker := time.NewTicker(promptTime / 10)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.ended:
			return
		case <-ticker.C:
		}
		b.output.flush()
		b.mu.Lock()
		fresh := b.unseen.total > 0 && b.heard.After(since)
		atPrompt := fresh && b.tail.data[len(b.tail.data)-1] != '\n'
		silence := min(time.Since(b.heard), time.Since(began))
		b.mu.Unlock()
		if atPrompt && silence >= promptTime || silence >= p.quiet && (fresh || !p.needsOutput) {
			return
		}
	}
}

// report returns the output that no call has returned yet, and how the command stands. It ends what attend began.
func (b *background) report(rt tool.Runtime, note string) tool.Result {
	b.output.reveal()
	hint := b.output.hint()
	discarded := b.run.discarded()
	warning := discardedNote(b.workspace, discarded)
	b.mu.Lock()
	info, unseen := b.info, b.unseen
	b.unseen = excerpt{tail: tail{size: tool.MaxResult}}
	b.waiting--
	repeated := warning == b.warned
	b.warned = warning
	b.mu.Unlock()

	result := tool.Result{Untrusted: true}
	footer := cmp.Or(hint, info.Hint) + b.run.link.Notes()
	if info.State == Running {
		if !repeated {
			footer += warning
		}
		footer += fmt.Sprintf("%s[%s is running]", note, info.ID)
	} else {
		footer += info.Discarded + jailNote(b.where, ending{
			line: info.Command, timedOut: info.State == TimedOut, code: info.ExitCode,
			stdout: unseen.tail.last(maxLive), noUnixSockets: !jail.HasUnixSockets(),
		}, discarded.ReadOnly)
		footer += fmt.Sprintf("[%s %s]\nexitcode=%d", info.ID, info.State, info.ExitCode)
		result.IsError, result.Report = info.ExitCode != 0, chat.Report{ExitCode: &info.ExitCode}
	}
	room := cmp.Or(rt.Limit, tool.MaxResult) - len(footer) - 1
	if unseen.total > room {
		cut := fmt.Sprintf("[output was cut; use read or rg on %s]\n", info.Output)
		footer, room = cut+footer, room-len(cut)
	}
	result.Text = endLine(cmp.Or(unseen.within(max(0, room)), "[no new output]")) + footer
	return result
}
