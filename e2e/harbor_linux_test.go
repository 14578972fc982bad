package e2e

import (
	"encoding/pem"
	"fmt"
	"io/fs"
	"math"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const harborKey = "sk-dummy-of-the-harbor-test"

// harborWorld is a job of local tasks. Each one's instruction tells the model which script to follow.
type harborWorld struct {
	*celltest.World
	t       *testing.T
	scripts map[string]llmtest.Script
}

// awkwardWords would be a command, an attachment and a substitution, if they were not taken as text.
const awkwardWords = `/undo @absent $(touch substituted) 'é'`

// task adds a task that is solved if its check passes.
func (w harborWorld) task(name, check string, seconds int, replies ...llmtest.Reply) {
	w.scripts[name] = llmtest.Sequence(replies...)
	folder := "tasks/" + name + "/"
	w.Write(folder+"task.toml", fmt.Sprintf("[agent]\ntimeout_sec = %d\n[verifier]\ntimeout_sec = 60\n", seconds))
	w.Write(folder+"instruction.md", awkwardWords+"\nFollow <"+name+">.\n")
	w.Write(folder+"environment/Dockerfile", "FROM scratch\n")
	w.Write(folder+"tests/test.sh",
		"#!/bin/sh\nif "+check+"; then echo 1; else echo 0; fi >../logs/verifier/reward.txt\n")
}

func (w harborWorld) reply(r *llmtest.Request) llmtest.Reply {
	for name, script := range w.scripts {
		if roleOf(r) == supervisorRole && strings.Contains(r.Text(), awkwardWords+"\nFollow <"+name+">.") {
			return script(r)
		}
	}
	return llmtest.Say("Report of " + roleOf(r) + ".")
}

// serveTLS puts the model behind a certificate that only Harbor's side trusts.
func (w harborWorld) serveTLS() string {
	target, _ := url.Parse(w.Server.URL)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	w.t.Cleanup(front.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	w.Setenv("SSL_CERT_FILE", w.Write("authority.pem", string(authority)))
	return front.URL
}

// file returns a file of a task's trial.
func (w harborWorld) file(task, name string) string {
	w.t.Helper()
	paths, _ := filepath.Glob(w.Path("jobs/*/" + task + "__*/" + name))
	if len(paths) != 1 {
		w.t.Fatalf("the trials of %s have %d of %s", task, len(paths), name)
	}
	return w.Read(paths[0])
}

// wantTrial checks a trial's result, and that it has the totals of its trajectory.
func (w harborWorld) wantTrial(task, reward, reason, exception string) {
	w.t.Helper()
	result := w.file(task, "result.json")
	got := gjson.GetMany(result,
		"verifier_result.rewards.reward", "agent_result.metadata.reason", "exception_info.exception_type")
	if fmt.Sprint(got) != fmt.Sprint([]string{reward, reason, exception}) {
		w.t.Fatalf("%s ended as %v: %s", task, got, gjson.Get(result, "exception_info.exception_message"))
	}
	totals := gjson.Get(w.file(task, "agent/trajectory.json"), "final_metrics")
	for reported, exported := range map[string]string{
		"n_input_tokens": "total_prompt_tokens", "n_cache_tokens": "total_cached_tokens",
		"n_output_tokens": "total_completion_tokens", "cost_usd": "total_cost_usd",
	} {
		got, want := gjson.Get(result, "agent_result."+reported), totals.Get(exported)
		if math.Abs(got.Float()-want.Float()) > 1e-9 || !got.Exists() {
			w.t.Errorf("%s has the %s %s, and its trajectory %s", task, reported, got, want)
		}
	}
}

// TestHarborRun is the command of docs/benchmark.md, with folders for containers.
func TestHarborRun(t *testing.T) {
	t.Parallel()
	w := harborWorld{t: t, scripts: map[string]llmtest.Script{}}
	w.World = celltest.New(t, w.reply, celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: harborKey}))

	const (
		server = `(for i in $(seq 1200); do [ -e asked ] && echo log && touch answer && break; sleep 0.1; done) &`
		ask    = `touch asked && timeout 30 sh -c 'until [ -e answer ]; do sleep 0.1; done'`
	)
	w.task("serves", ask, 100,
		runs(`env; tr '\0' ' ' </proc/$PPID/cmdline >command-line; `+server), llmtest.Say("It is up."))
	w.task("delegates", "true", 100,
		llmtest.Call("tw", `{"operation":"run","work-type":"parallel","list":[`+plainChild("scout")+`]}`),
		llmtest.Say("Done."))
	w.task("stalls", "false", 100, runs("echo 1"), runs("echo 2"), runs("echo 3"))
	w.task("fails", "false", 100, runs("echo rate limit").Saying("rate limit"), llmtest.Fail(404, "no such model"))
	w.task("overruns", `! kill -0 "$(cat ../installed-agent/data/pid)"`, 15, runs("sleep 100"))

	w.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -buildvcs=false") // git may not trust the checkout from another HOME
	w.Setenv("ANTHROPIC_API_KEY", harborKey)
	const priced = `{"providers": [{"name": "anthropic",
		"model_prices": {"claude-sonnet-5-5": {"input": 3, "output": 15}}}]}`
	base := w.serveTLS()
	w.Launch(w.Harbor("harbor", "run", "--path", "tasks", "--agent", "cell_harbor:Cell", "--n-concurrent", "5",
		"--model", "anthropic/claude-sonnet-5-5", "--base-url", base, "--effort", "low", "--ak", "max_rounds=3",
		"--ak", "config="+priced, "--env", "tests.standin:Folder", "--ek", "parent="+w.Path("containers"),
	)).Wait().WantCode(0)

	w.wantTrial("serves", "1", "answered", "")
	w.wantTrial("delegates", "1", "answered", "")
	w.wantTrial("stalls", "0", "stalled", "")
	w.wantTrial("fails", "", "failed", "ModelNotFoundError") // Harbor does not grade these
	w.wantTrial("overruns", "1", "cancelled", "AgentTimeoutError")

	trajectory := w.file("delegates", "agent/trajectory.json")
	version := gjson.Get(w.file("delegates", "result.json"), "agent_info.version")
	wantJSON(t, trajectory, map[string]string{
		"agent.model_name": `"anthropic/claude-sonnet-5-5"`,
		"agent.version":    version.Raw,
		`steps.#(source=="agent").reasoning_effort`:                                `"low"`,
		"final_metrics.extra.requests":                                             "3",
		`steps.#(source=="agent").observation.results.0.subagent_trajectory_ref.#`: "1",
	})
	if gjson.Get(trajectory, "final_metrics.total_cost_usd").Float() == 0 {
		t.Error("the config's prices were not used")
	}
	celltest.Contains(t, w.Read("containers/serves/app/command-line"), "--stdin")
	celltest.Lacks(t, w.Read("containers/serves/app/command-line"), "Follow")
	celltest.Lacks(t, w.Read("containers/serves/commands.log"), "Follow", harborKey)

	// Harbor scrubs the key from its own folder, so the containers are what would show a leak.
	err := filepath.WalkDir(w.Path("containers"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "cell" {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), harborKey) {
			t.Errorf("%s has the key", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
