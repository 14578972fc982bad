package shell

import (
	"cmp"
	"path/filepath"

	"cell/internal/sys/proc"
)

// findInterpreter looks for bash only within Git for Windows: the bash.exe on
// PATH is often WSL's, which runs commands in another system.
func findInterpreter(environ []string) interpreter {
	dirs := filepath.SplitList(proc.Getenv(environ, "PATH"))
	var gitRoots []string
	if git := findProgram(dirs, "git.exe"); git != "" { // in cmd, bin or mingw64\bin
		gitRoots = append(gitRoots, filepath.Join(git, `..\..`), filepath.Join(git, `..\..\..`))
	}
	gitRoots = append(gitRoots,
		proc.Getenv(environ, "ProgramFiles")+`\Git`,
		proc.Getenv(environ, "ProgramFiles(x86)")+`\Git`,
		proc.Getenv(environ, "LocalAppData")+`\Programs\Git`)
	if path := findProgram(gitRoots, `bin\bash.exe`); path != "" {
		return interpreter{name: "Git Bash", path: path}
	}
	if path := findProgram(dirs, "pwsh.exe"); path != "" {
		return interpreter{name: "PowerShell", path: path, powerShell: true}
	}
	system := cmp.Or(proc.Getenv(environ, "SystemRoot"), `C:\Windows`)
	path := filepath.Join(system, `System32\WindowsPowerShell\v1.0\powershell.exe`)
	return interpreter{name: "Windows PowerShell", path: path, powerShell: true}
}

// invoke returns the arguments and variables that run a command line. The line
// travels in a variable, as each shell unquotes arguments by rules of its own.
func (in interpreter) invoke(line string) (argv, env []string) {
	if !in.powerShell {
		return []string{in.path, "-c", `eval "$CELL_COMMAND"`}, []string{"CELL_COMMAND=" + line}
	}
	const (
		run = `$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); ` +
			`$ProgressPreference = 'SilentlyContinue'; Invoke-Expression $env:CELL_COMMAND`
		passOnExitCode = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
	)
	arguments := []string{in.path, "-NoProfile", "-NonInteractive", "-Command", run}
	return arguments, []string{"CELL_COMMAND=" + line + passOnExitCode}
}
