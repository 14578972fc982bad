package shell

import (
	"os/exec"
	"path/filepath"
	"slices"

	"cell/internal/sys/proc"
)

// interpreter is the program that runs command lines.
type interpreter struct {
	name, path string
	powerShell bool
}

// Name names the shell that commands run in. It starts no process.
func Name(environ []string) string { return findInterpreter(environ).name }

// Installed reports whether that shell is there.
func Installed(environ []string) bool {
	_, err := exec.LookPath(findInterpreter(environ).path)
	return err == nil
}

// environment is the user's without secrets, and with everything switched off
// that would wait for a person.
func environment(environ, secrets []string, dir string) []string {
	set := []string{
		"PWD=" + dir, "TERM=dumb", "PYTHONUNBUFFERED=1",
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "PSQL_PAGER=cat", "AWS_PAGER=",
		// An editor that accepts the text as it is lets `git rebase --continue` work.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		// An empty GIT_ASKPASS also overrides core.askPass.
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
		"GH_PROMPT_DISABLED=1", "DEBIAN_FRONTEND=noninteractive",
	}
	unset := slices.Concat(secrets, set, []string{
		"CELL_VAULT_PASSPHRASE", "OPENAI_API_KEY", "ANTHROPIC_API_KEY",
		"SSH_ASKPASS", "SUDO_ASKPASS", "GPG_TTY",
	})
	return append(proc.Without(environ, unset), set...)
}

// findProgram returns the first dir/name that is a program, or "". Relative
// folders are skipped, so that a repository cannot supply the shell.
func findProgram(dirs []string, name string) string {
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) {
			if _, err := exec.LookPath(path); err == nil {
				return path
			}
		}
	}
	return ""
}
