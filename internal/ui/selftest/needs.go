package selftest

import (
	"os/exec"

	"cell/internal/safety/jail"
	"cell/internal/tool/shell"
)

// unavailable is the panic that ends a check which this machine cannot run. It says what is missing.
type unavailable string

func (u unavailable) Error() string { return string(u) }

func (w *world) needShell() {
	if !shell.Installed(w.app.Environ) {
		panic(unavailable("no shell: " + shell.Name(w.app.Environ) + " was not found, so no command can run"))
	}
}

func (w *world) needJail() {
	if w.jail.Level == jail.None {
		panic(unavailable("no jail; the last area says why"))
	}
}

// needGit runs git, since macOS has a program of that name even when git is not installed.
func (w *world) needGit() {
	git := exec.CommandContext(w.ctx, "git", "--version")
	git.Env = w.app.Environ
	err := git.Run()
	must(w.ctx.Err())
	if err != nil {
		panic(unavailable("no git: " + err.Error()))
	}
}
