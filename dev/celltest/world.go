// Package celltest runs the real cell binary in a throw-away world: its own
// home, data folder, workspace, environment and scripted model server.
//
//	w := celltest.New(t, llmtest.Sequence(
//		llmtest.Call("read", `{"path":"a.txt"}`),
//		llmtest.Say("It is a greeting."),
//	))
//	w.Write("a.txt", "hello\n")
//	w.Run("-p", "What is a.txt?").WantCode(0).WantStdout("greeting")
//	celltest.Contains(t, w.LastRequest().LastResult(), "hello")
//
// Every test also checks, as it ends, that a strict server would have taken
// each request, and that none missed the prompt cache without a recorded break.
package celltest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cell/internal/model/llm/llmtest"
)

// ProviderName is the name of the provider in a world's config.
const ProviderName = "test"

// World is the surroundings of one test.
type World struct {
	Root     string // holds the folders below, and TMPDIR
	Home     string // HOME
	CellHome string // CELL_HOME, which is .cell in Home
	// Dir is where cell starts and relative paths begin. A test may change it.
	Dir    string
	Style  llmtest.Style
	Server *llmtest.Server

	t   testing.TB
	env map[string]string
	options
}

type options struct {
	style       llmtest.Style
	server      llmtest.Options
	outsideTemp bool
	anyBreaks   bool
	noConfig    bool
	withoutRace bool
}

// Option varies a new world.
type Option func(*options)

// Style chooses the API style. The default is Chat Completions.
func Style(style llmtest.Style) Option { return func(o *options) { o.style = style } }

// Serving makes the server act like a particular service.
func Serving(server llmtest.Options) Option { return func(o *options) { o.server = server } }

// OutsideTemp puts the world outside the system's temporary folder, which the
// jail leaves writable.
func OutsideTemp() Option { return func(o *options) { o.outsideTemp = true } }

// AnyBreaks lets requests depart from earlier ones with no break in a
// transcript, as they do after /undo or /clear.
func AnyBreaks() Option { return func(o *options) { o.anyBreaks = true } }

// NoConfig leaves the data folder uncreated, as on a first run.
func NoConfig() Option { return func(o *options) { o.noConfig = true } }

// WithoutRace runs a cell that has no race detector, even under go test -race.
// It is for a test of memory, which the detector multiplies.
func WithoutRace() Option { return func(o *options) { o.withoutRace = true } }

// New makes a world whose model follows the script. With a nil script, any
// request fails the test.
func New(t testing.TB, script llmtest.Script, opts ...Option) *World {
	t.Helper()
	w := &World{t: t, options: options{style: llmtest.Chat}}
	for _, apply := range opts {
		apply(&w.options)
	}
	w.Style = w.style
	w.makeFolders()
	w.env = w.cleanEnvironment()

	if script == nil {
		script = llmtest.Sequence()
	}
	w.Server = must(llmtest.Start(script, w.server))(t)
	t.Cleanup(func() {
		w.Server.Close()
		for _, problem := range w.audit() {
			t.Error(problem)
		}
	})
	if !w.noConfig {
		w.Set("providers", []map[string]string{{"name": ProviderName}})
		w.Set("current_provider", ProviderName)
		w.Set("current_model", llmtest.Model)
		w.SetStyle(w.Style)
	}
	return w
}

// EachStyle runs a parallel subtest for each API style.
func EachStyle(t *testing.T, test func(t *testing.T, style llmtest.Style)) {
	t.Helper()
	for _, style := range llmtest.Styles() {
		t.Run(string(style), func(t *testing.T) {
			t.Parallel()
			test(t, style)
		})
	}
}

// Script replaces the model's script with these replies, in order.
func (w *World) Script(replies ...llmtest.Reply) { w.Server.SetScript(llmtest.Sequence(replies...)) }

// Requests returns what the model was asked, oldest first.
func (w *World) Requests() []*llmtest.Request { return w.Server.Requests() }

// LastRequest returns the latest request. There must be one.
func (w *World) LastRequest() *llmtest.Request {
	w.t.Helper()
	requests := w.Requests()
	if len(requests) == 0 {
		w.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

// makeFolders avoids t.TempDir, whose long names would show in prompts and
// overrun the limit on a socket's path.
func (w *World) makeFolders() {
	w.t.Helper()
	parent := os.TempDir()
	if w.outsideTemp && os.Geteuid() == 0 {
		parent = "/var/tmp" // within reach of a test that runs cell as another user
	} else if w.outsideTemp {
		parent = must(os.UserCacheDir())(w.t)
		check(w.t, os.MkdirAll(parent, 0o700))
	}
	root := must(os.MkdirTemp(parent, "cell"))(w.t)
	w.t.Cleanup(func() { check(w.t, os.RemoveAll(root)) })

	w.Root = must(filepath.EvalSymlinks(root))(w.t)
	w.Home, w.Dir = filepath.Join(w.Root, "home"), filepath.Join(w.Root, "work")
	w.CellHome = filepath.Join(w.Home, ".cell")
	for _, dir := range []string{w.Home, w.Dir, filepath.Join(w.Root, "tmp")} {
		check(w.t, os.Mkdir(dir, 0o700))
	}
}

// cleanEnvironment starts from nothing, so that no real key or proxy gets in.
func (w *World) cleanEnvironment() map[string]string {
	w.t.Helper()
	env := map[string]string{
		"HOME": w.Home, "USERPROFILE": w.Home, "CELL_HOME": w.CellHome,
		"TMPDIR": filepath.Join(w.Root, "tmp"), "LANG": "C.UTF-8",

		"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": w.Root,
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",

		"GOPROXY": "off", "GOTOOLCHAIN": "local",
		"GO_TELEMETRY_CHILD": "2", // or go starts a process that outlives it and writes in HOME
		"GORACE":             "atexit_sleep_ms=0",
	}
	for name, value := range must(goEnv())(w.t) {
		if name != "GOMOD" {
			env[name] = value
		}
	}
	for _, name := range []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec", "TEMP", "TMP", "ProgramFiles"} {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	return env
}

// Setenv sets a variable for the programs that start from now on.
func (w *World) Setenv(name, value string) { w.env[name] = value }

// Unsetenv removes a variable for the programs that start from now on.
func (w *World) Unsetenv(name string) { delete(w.env, name) }

// Environ returns the world's environment, as [os.Environ] would.
func (w *World) Environ() []string {
	var all []string
	for name, value := range w.env {
		all = append(all, name+"="+value)
	}
	slices.Sort(all)
	return all
}
