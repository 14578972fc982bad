package shell

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest/platform"
	"cell/internal/safety/effect"
	"cell/internal/sys/proc"
	"cell/internal/sys/proc/proctest"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

type args = map[string]any

// rig is a shell on the host, in a folder of its own.
type rig struct {
	*Shell
	t           *testing.T
	host        *proc.Host
	dir, output string
	where       effect.Confinement
	runtime     tool.Runtime
	ended       chan Background
}

func newRig(t *testing.T, environ ...string) *rig {
	t.Parallel()
	ws, err := workspace.New(workspace.Options{
		Dir: t.TempDir(), Home: t.TempDir(), Output: filepath.Join(t.TempDir(), "output"),
	})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{
		t: t, host: proc.NewHost(), dir: ws.Dir, output: ws.Output, where: effect.Unconfined,
		runtime: tool.Runtime{Limit: tool.MaxResult, Progress: func(string) {}}, ended: make(chan Background, 10),
	}
	environ = append(environ, "ProgramFiles="+os.Getenv("ProgramFiles")) // where Windows has Git Bash
	r.Shell = New(Options{
		Workspace:       ws,
		Environ:         append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + ws.Home}, environ...),
		Secrets:         []string{"VENDOR_KEY"},
		Runner:          func(effect.Confinement) (proc.Runner, error) { return r.host, nil },
		BackgroundEnded: func(b Background) { r.ended <- b },
	})
	t.Cleanup(func() {
		r.Close()
		_ = r.host.Close()
	})
	return r
}

func (r *rig) plan(a args) (*tool.Plan, error) {
	raw, _ := json.Marshal(a)
	return r.Plan(raw)
}

func (r *rig) try(ctx context.Context, a args) (tool.Result, error) {
	plan, err := r.plan(a)
	if err != nil {
		return tool.Result{}, err
	}
	if plan.Effects.Command != nil {
		plan.Effects.Command.Where = r.where
	}
	return plan.Run(ctx, r.runtime)
}

func (r *rig) exec(a args) string {
	r.t.Helper()
	line, _ := a["cmd"].(string)
	platform.NeedFor(r.t, line)
	result, err := r.try(r.t.Context(), a)
	if err != nil {
		r.t.Fatal(err)
	}
	return result.Text
}

func (r *rig) saved(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.output, name))
	return string(data)
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %.600q", want, got)
		}
	}
}

func TestResult(t *testing.T) {
	r := newRig(t)
	for line, want := range map[string]string{
		"true":                                  "exitcode=0",
		"echo warn >&2; echo out":               "out\n[stderr]\nwarn\nexitcode=0",
		"printf a; printf b >&2; exit 3":        "a\n[stderr]\nb\nexitcode=3",
		"kill -9 $$":                            "exitcode=137",
		"cat; read x || echo no stdin":          "no stdin\nexitcode=0",
		"test -t 0 -o -t 1 -o -t 2":             "exitcode=1",
		"(: </dev/tty) 2>/dev/null || echo no":  "no\nexitcode=0",
		`printf '\033[31mred\033[0m\n1%%\r2%%'`: "red\n2%\nexitcode=0",
		"yes | head -1":                         "y\nexitcode=0",
	} {
		needsSignals := strings.HasPrefix(line, "kill") || strings.HasPrefix(line, "yes")
		if needsSignals && !platform.Has(platform.Signals) {
			continue
		}
		got, err := r.try(t.Context(), args{"cmd": line})
		if err != nil || got.Text != want || got.IsError == strings.HasSuffix(want, "=0") || !got.Untrusted {
			t.Errorf("%s: got %+v, %v; want %q", line, got, err, want)
		}
	}
	if _, err := os.Stat(r.output); err == nil {
		t.Error("short output made a folder")
	}
}

func TestRunsInBash(t *testing.T) {
	platform.Need(t, platform.Bash)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	r := newRig(t)
	contains(t, r.exec(args{"cmd": `a=(x y); echo "${a[1]}$BASH"`}), "y/", "bash\nexitcode=0")
}

func TestWorkingDirectory(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "mkdir sub; touch file; cd sub"})
	contains(t, r.exec(args{"cmd": "pwd", "wd": nil}), r.dir+"\n")
	contains(t, r.exec(args{"cmd": "pwd", "wd": "sub"}), filepath.Join(r.dir, "sub")+"\n")
	contains(t, r.exec(args{"cmd": "pwd", "wd": "~"}), r.options.Workspace.Home+"\n")
}

func TestUnknownJobBesideCmdIsNamed(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"job", "stop"} {
		contains(t, r.exec(args{"cmd": "echo hi", name: "out.txt"}), name+` was ignored: no job has the id "out.txt"`)
	}
	if got := r.exec(args{"cmd": "echo hi", "job": ""}); strings.Contains(got, "ignored") {
		t.Errorf("an empty job needs no note, got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "touch file"})
	refused := func(ctx context.Context, a args, want string) {
		t.Helper()
		if _, err := r.try(ctx, a); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, a := range map[string]args{
		`"cmd" is required`: {"cmd": " "},
		"NUL":               {"cmd": "a\x00"},
		"missing: ":         {"cmd": "true", "wd": "missing"},
		"is not a folder":   {"cmd": "true", "wd": "file"},
		`no job "job-9"`:    {"stop": "job-9"},
	} {
		refused(t.Context(), a, want)
	}
	if runtime.GOOS != "windows" { // which has other words and no devices, and where the line is no argument
		refused(t.Context(), args{"cmd": "true", "wd": "missing"}, "no such file")
		refused(t.Context(), args{"cmd": "true", "wd": "/dev/null"}, "is not a folder")
		refused(t.Context(), args{"cmd": ": " + strings.Repeat("x", 3<<20)}, "write it to a")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused(cancelled, args{"cmd": "true"}, "not started")
	r.where = effect.Undecided
	refused(t.Context(), args{"cmd": "true"}, "the gate")
	r.where = effect.Unconfined
	r.Close()
	refused(t.Context(), args{"cmd": "true", "background": true}, "closing")
	if files, _ := os.ReadDir(r.output); len(files) > 0 {
		t.Errorf("a job that never started left %v", files)
	}
}

func TestTimeoutArgument(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]time.Duration{
		`{}`: 120 * time.Second, `{"timeout":"soon"}`: 120 * time.Second, `{"timeout":-1}`: 120 * time.Second,
		`{"timeout":"5"}`: 5 * time.Second, `{"timeout":1e30}`: time.Hour,
		`{"background":"true"}`: 0, `{"background":true,"timeout":9}`: 9 * time.Second,
	} {
		var a arguments
		if err := tool.Decode([]byte(raw), &a); err != nil || a.timeout() != want {
			t.Errorf("%s: got %v, %v; want %v", raw, a.timeout(), err, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	r := newRig(t, "KEPT=yes", "PAGER=wait", "GIT_PAGER=wait", "EDITOR=wait", "VISUAL=wait", "GIT_EDITOR=wait",
		"GIT_ASKPASS=wait", "SSH_ASKPASS=wait", "SUDO_ASKPASS=wait", "GIT_TERMINAL_PROMPT=wait",
		"OPENAI_API_KEY=dummy", "ANTHROPIC_API_KEY=dummy", "CELL_VAULT_PASSPHRASE=dummy", "VENDOR_KEY=dummy")
	got := r.exec(args{"cmd": "env"})
	contains(t, got, "KEPT=yes\n", "GIT_PAGER=cat\n", "GIT_EDITOR=true\n", "GIT_TERMINAL_PROMPT=0\n")
	if strings.Contains(got, "=wait") || strings.Contains(got, "=dummy") {
		t.Errorf("the environment holds a prompt or a secret:\n%s", got)
	}
}

func TestTimeoutEndsTheTree(t *testing.T) {
	r, witness := newRig(t), proctest.NewWitness(t)
	got := r.exec(args{"cmd": witness.Watch("printf 'so far'; sleep 999 | cat"), "timeout": 1})
	contains(t, got, "so far\n", "timed out after 1 s", "\nexitcode=124")
	if witness.Alive() {
		t.Error("a process is left")
	}
}

func TestCancelEndsTheTree(t *testing.T) {
	r, witness := newRig(t), proctest.NewWitness(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.runtime.Progress = func(string) { cancel() } // so progress must come while it runs
	got, err := r.try(ctx, args{"cmd": witness.Watch("echo so far; sleep 999 | cat")})
	contains(t, got.Text, "so far\n", "\nexitcode=130")
	if err != nil || witness.Alive() {
		t.Errorf("error %v, or a process is left", err)
	}
}

func TestReturnsWhenTheShellDoes(t *testing.T) {
	platform.Need(t, platform.Bash)
	for _, line := range []string{"(while :; do echo x; sleep 1; done) &", "yes &"} {
		t.Run(line, func(t *testing.T) {
			r, witness := newRig(t), proctest.NewWitness(t)
			contains(t, r.exec(args{"cmd": witness.Watch(line)}), "left a process running", "\nexitcode=0")
			if !witness.Alive() {
				t.Error("the child was ended with its shell")
			}
			r.Close()
			if witness.Alive() {
				t.Error("the child outlived Close")
			}
		})
	}
}

func TestNoOutputIsLostToAHeldPipe(t *testing.T) {
	r := newRig(t)
	contains(t, r.exec(args{"cmd": "sleep 999 & seq 100000"}), "\n99999\n100000\n")
}

func TestJailNotes(t *testing.T) {
	r := newRig(t)
	blocked := args{"cmd": "echo 'Read-only file system' >&2; exit 1"}
	if got := r.exec(blocked); strings.Contains(got, "jail") {
		t.Errorf("on the host: %q", got)
	}
	r.where = effect.Jailed
	contains(t, r.exec(blocked), "unjailed: true")
	r.where = effect.Scratch
	contains(t, r.exec(blocked), "the jail may have caused this")
	if got := r.exec(args{"cmd": "true"}); got != "exitcode=0" {
		t.Errorf("with nothing changed: %q", got)
	}
}

func TestDefinitionIsSmall(t *testing.T) {
	r := newRig(t)
	spec := r.Spec()
	size := len(strings.Replace(spec.Description, r.interpreter().name, "bash", 1)) + len(spec.Schema)
	if size > 750 || !json.Valid(spec.Schema) {
		t.Errorf("%d bytes: %s", size, spec.Schema)
	}
}
