package shell

import (
	"cmp"
	"context"

	"cell/internal/tool"
)

// Find returns the background command with an id or bare number.
func (s *Shell) Find(id string) (Background, error) {
	b, err := s.backgrounds.find(id)
	if err != nil {
		return Background{}, err
	}
	return b.snapshot(backgroundTail), nil
}

// Stop ends a background command for someone other than the model, which learns of
// it through [Options.BackgroundEnded]. It returns the command as it was before.
func (s *Shell) Stop(id string) (Background, error) {
	b, err := s.backgrounds.find(id)
	if err != nil {
		return Background{}, err
	}
	before := b.snapshot(0)
	b.end()
	after := b.snapshot(backgroundTail)
	if before.State == Running && after.State == Stopped && s.options.BackgroundEnded != nil {
		after.Hint += "[the user stopped it]\n"
		s.options.BackgroundEnded(after)
	}
	return before, nil
}

// end halts the command, or if it has exited, whatever it left running.
func (b *background) end() {
	b.halt()
	if b.snapshot(0).State == Exited {
		b.run.process.Kill()
	}
}

func (s *Shell) planStop(id string, withCommand bool) (*tool.Plan, error) {
	b, err := s.backgrounds.find(id)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{Subject: "stop " + b.info.ID, Run: func(_ context.Context, rt tool.Runtime) (tool.Result, error) {
		b.end()
		text := b.snapshot(min(backgroundTail, cmp.Or(rt.Limit, tool.MaxResult)/2)).String()
		if withCommand {
			text = "[cmd was not run: send it in a call of its own]\n" + text
		}
		return tool.Result{Text: text, Untrusted: true}, nil
	}}, nil
}
