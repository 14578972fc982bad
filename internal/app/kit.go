package app

import (
	"slices"

	"cell/internal/proc"
	"cell/internal/provider"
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
	host  proc.Runner
}

func (a *App) newKit(l *live, inbox *inbox) *kit {
	k := &kit{files: files.NewSet(l.workspace, l.locks), host: proc.NewHost()}
	k.shell = shell.New(shell.Options{
		Workspace: l.workspace, Environ: a.Environ, Secrets: provider.KeyVariables(),
		Runner: k.runner, JobEnded: inbox.jobEnded,
	})
	k.tools = slices.Concat(k.files.Tools(), search.Tools(l.workspace), []tool.Tool{k.shell})
	return k
}

func (k *kit) runner(tool.Confinement) (proc.Runner, error) { return k.host, nil }

func (k *kit) close() error {
	k.shell.Close()
	return k.host.Close()
}
