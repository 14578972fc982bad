package app

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/jail"
	"cell/internal/sys/proc"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/tool/search"
	"cell/internal/tool/shell"
)

// kit is one agent's tools, with their record of reads and their commands.
type kit struct {
	tools []tool.Tool
	files *files.Set
	shell *shell.Shell

	mu      sync.Mutex
	runners map[tool.Confinement]proc.Runner
}

func (a *App) newKit(l *live, inbox *inbox) *kit {
	k := &kit{files: files.NewSet(l.workspace, l.locks), runners: map[tool.Confinement]proc.Runner{}}
	k.shell = shell.New(shell.Options{
		Workspace: l.workspace, Environ: a.Environ, Secrets: provider.KeyVariables(), JobEnded: inbox.jobEnded,
		Runner: func(where tool.Confinement) (proc.Runner, error) {
			k.mu.Lock()
			defer k.mu.Unlock()
			if k.runners[where] == nil {
				k.runners[where] = a.newRunner(l, where)
			}
			return k.runners[where], nil
		},
	})
	k.tools = slices.Concat(k.files.Tools(), search.Tools(l.workspace), []tool.Tool{k.shell})
	return k
}

func (a *App) newRunner(l *live, where tool.Confinement) proc.Runner {
	if where == tool.Unconfined {
		return proc.NewHost()
	}
	cfg := a.Config()
	return jail.New(jail.Options{
		Level: a.Jail().Level, Workspace: l.workspace, Environ: a.Environ,
		Writable: cfg.JailWritable, Network: cfg.JailNetwork, Scratch: where == tool.Scratch,
	})
}

func (k *kit) close() (err error) {
	k.shell.Close()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, runner := range k.runners {
		err = errors.Join(err, runner.Close())
	}
	return err
}

// plan plans a call that the person makes to one of the kit's tools.
func (k *kit) plan(name string, arguments any) (*tool.Plan, error) {
	raw, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(agent.Specs(k.tools), func(s chat.ToolSpec) bool { return s.Name == name })
	return k.tools[at].Plan(raw)
}
