package app

import "cell/internal/safety/effect"

// Writable returns the folders that the agent's jailed commands may write in.
func (p *places) Writable() []string { return p.jailOptions(effect.Jailed).Folders() }

// Busy reports whether something is still running in the agent's jail. It matters
// only where the jail guards files by mounts, and only that runner can tell.
func (p *places) Busy() bool {
	runner, _ := p.runners.Load(effect.Jailed)
	jail, ok := runner.(interface{ Busy() bool })
	return ok && jail.Busy()
}
