package shell

// Find returns the background command with an id or bare number.
func (s *Shell) Find(id string) (Background, error) {
	b := s.find(id)
	if b == nil {
		return Background{}, s.unknown(id)
	}
	return b.snapshot(backgroundTail), nil
}

// Stop ends a background command for someone other than the model, which learns of
// it through [Options.BackgroundEnded]. It returns the command as it was before.
func (s *Shell) Stop(id string) (Background, error) {
	b := s.find(id)
	if b == nil {
		return Background{}, s.unknown(id)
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

func (s *Shell) countBackground(change int) {
	if s.options.BackgroundCount != nil {
		s.options.BackgroundCount(change)
	}
}
