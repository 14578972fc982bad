package selftest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/jail"
	"cell/internal/state/config"
	"cell/internal/ui/command"
)

// world is one area's home, data root, workspace, model and session.
type world struct {
	ctx  context.Context
	jail jail.Status

	home, dir string
	server    *llmtest.Server
	app       *app.App

	refusing atomic.Bool  // questions get a no, and otherwise a yes
	asked    atomic.Int32 // how many there were
}

// failure is the panic that ends a check at its first wrong result.
type failure struct{ error }

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func must(err error) { require(err == nil, "%w", err) }

// run makes the world in top, runs the check, and stops all that it started.
func (w *world) run(top string, environ []string, check func(*world) string) (shown string, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case unavailable:
			err = p
		case failure:
			err = p.error
		default:
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	must(w.ctx.Err())
	w.home, w.dir = filepath.Join(top, "home"), filepath.Join(top, "work")
	temp := filepath.Join(top, "tmp")
	// With its own .git, the workspace is never a repository around the temporary folder.
	for _, dir := range []string{w.home, temp, filepath.Join(w.dir, ".git")} {
		must(os.MkdirAll(dir, 0o700))
	}
	environ = slices.Concat(environ, []string{
		"HOME=" + w.home, "USERPROFILE=" + w.home, "TMPDIR=" + temp, "TEMP=" + temp, "TMP=" + temp,
		"GIT_CONFIG_NOSYSTEM=1",
	})

	w.server, err = llmtest.Start(llmtest.Sequence(), llmtest.Options{})
	must(err)
	defer w.server.Close()

	cfg := config.Default()
	host := app.NewHost(filepath.Join(w.home, ".cell"), w.home, environ, cfg, nil)
	defer host.Close()
	host.Jail = func() jail.Status { return w.jail }
	w.app = w.open(host, cfg)
	defer func() { err = cmp.Or(err, w.app.Close()) }()
	w.use(llmtest.Chat, "")

	shown = check(w)
	violations := w.server.Violations()
	require(len(violations) == 0, "a strict server would have refused: %v", violations)
	return shown, nil
}

func (w *world) open(host *app.Host, cfg *config.Config) *app.App {
	options := app.Options{Dir: w.dir, New: true, MaxRounds: 10, Sink: func(chat.Event) {}, Ask: w.answer}
	a, err := app.Open(w.ctx, host, cfg, options)
	must(err)
	return a
}

func (w *world) answer(context.Context, chat.Question) chat.Answer {
	w.asked.Add(1)
	if w.refusing.Load() {
		return chat.Answer{Verdict: chat.No, Reason: notNow}
	}
	return chat.Answer{Verdict: chat.Yes}
}

const notNow = "not just now"

// use adds the scripted model as a provider, and selects it.
func (w *world) use(style llmtest.Style, key string) {
	p := config.Provider{Name: w.app.Config().FreeName("selftest"), Base: w.server.Base(style)}
	must(p.SetAPIStyle(string(style)))
	must(w.app.Editor.Add(p, key))
	w.set(func(c *config.Config) { c.CurrentModel = llmtest.Model })
}

func (w *world) set(change func(*config.Config)) {
	must(w.app.Settings.Change(func(c *config.Config) error { change(c); return nil }))
}

const done = "All done."

// turn has the model give these replies and then answer. It returns the last request.
func (w *world) turn(replies ...llmtest.Reply) *llmtest.Request {
	w.server.SetScript(llmtest.Sequence(append(replies, llmtest.Say(done))...))
	answered(w.app.Session().Submit(w.ctx, "Carry on with the test."))
	return w.lastRequest()
}

func answered(o chat.Outcome, err error) {
	must(err)
	require(o.Ending == chat.Answered, "the turn ended as %s: %v", o.Ending, o.Err)
	require(o.Text == done, "the answer is %q, not %q", o.Text, done)
}

func (w *world) lastRequest() *llmtest.Request {
	requests := w.server.Requests()
	require(len(requests) > 0, "the model got no request")
	return requests[len(requests)-1]
}

// call has the model call a tool, and returns the result as the model got it.
func (w *world) call(tool, arguments string) seen {
	return seen{tool + " " + arguments, w.turn(llmtest.Call(tool, arguments)).LastResult()}
}

// exec takes a line that means the same to sh and to PowerShell.
func (w *world) exec(line string) seen { return w.call("exec", fmt.Sprintf(`{"cmd":%q}`, line)) }

func (w *world) slash(a *app.App, line string) seen {
	result, err := command.Run(w.ctx, a, line)
	require(err == nil, "%s: %w", line, err)
	return seen{line, result.Printed}
}

// path resolves a name in the workspace or, after "~/", in the home folder.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) {
	must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	must(os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w *world) wantFile(name, want string) {
	got, err := os.ReadFile(w.path(name))
	must(err)
	require(string(got) == want, "%s holds %q, not %q", name, got, want)
}

func (w *world) wantNoFile(name string) {
	_, err := os.Lstat(w.path(name))
	require(os.IsNotExist(err), "%s was made, and should not have been", name)
}

func (w *world) wantQuestions(want int32) {
	got := w.asked.Swap(0)
	require(got == want, "cell asked %d questions, not %d", got, want)
}

// seen is some text, and where it came from.
type seen struct{ source, text string }

func (s seen) has(parts ...string) seen {
	for _, part := range parts {
		require(strings.Contains(s.text, part), "%s: no %q in %q", s.source, part, s.text)
	}
	return s
}

func (s seen) lacks(parts ...string) {
	for _, part := range parts {
		require(!strings.Contains(s.text, part), "%s: %q should not be in %q", s.source, part, s.text)
	}
}
