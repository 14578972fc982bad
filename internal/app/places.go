package app

import (
	"errors"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/jail"
	"cell/internal/safety/proxy"
	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// places are where one agent's commands run: on the host, or in a jail of its
// own. Each is set up for the first command that needs it.
type places struct {
	app       *App
	workspace *workspace.Workspace
	gateway   *proxy.Gateway
	view      proc.Runner // of an agent in a private view; its owner closes it
	runners   sync.Map    // of proc.Runner, by effect.Confinement
}

func newPlaces(s *Session, ws *workspace.Workspace, view proc.Runner) *places {
	return &places{app: s.app, workspace: ws, view: view, gateway: &proxy.Gateway{
		Rules: s.Hosts, Environ: s.app.Environ, Sink: s.app.options.Sink,
		Auto: func() bool { return s.app.Config().Mode == chat.Auto },
	}}
}

func (p *places) runner(where effect.Confinement) (proc.Runner, error) {
	if where == effect.Scratch && p.view != nil {
		return p.view, nil
	}
	runner, ok := p.runners.Load(where)
	if !ok {
		// A runner starts nothing until it is used, so the loser of a race is just dropped.
		runner, _ = p.runners.LoadOrStore(where, p.newRunner(where))
	}
	return runner.(proc.Runner), nil
}

func (p *places) newRunner(where effect.Confinement) proc.Runner {
	if where == effect.Unconfined {
		return proc.NewHost()
	}
	return jail.New(p.jailOptions(where))
}

func (p *places) jailOptions(where effect.Confinement) jail.Options {
	cfg := p.app.Config()
	return jail.Options{
		Level: p.app.Jail().Level, Workspace: p.workspace, Environ: p.app.Environ,
		Writable: cfg.JailWritable, Network: cfg.JailNetwork, Scratch: where == effect.Scratch,
	}
}

func (p *places) close() (err error) {
	p.gateway.Close()
	for _, runner := range p.runners.Range {
		err = errors.Join(err, runner.(proc.Runner).Close())
	}
	return err
}
