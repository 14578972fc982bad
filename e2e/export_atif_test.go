package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// wantJSON checks the values at gjson paths, each as compact JSON.
func wantJSON(t *testing.T, document string, values map[string]string) {
	t.Helper()
	for path, value := range values {
		if got := gjson.Get(document, path+"|@ugly").Raw; got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func TestExportATIF(t *testing.T) {
	t.Parallel()
	w := troubledSession(t)
	w.play(supervisorRole, llmtest.Sequence(
		llmtest.Call("read", `{"path":`).Thinking("Let me look."), llmtest.Say("Bye."),
	))
	w.Run("-c", "-p", "One more thing.").WantCode(0)
	w.Write("run.atif.json", "an earlier export")
	w.Run("-c", "-p", "/export run.atif.json").WantCode(0)
	trajectory := w.Read("run.atif.json")

	requests, dollars := usedBy(w.Run("-c", "-p", "/usages").WantCode(0).Stdout, w.Session())
	totals := gjson.Get(trajectory, "final_metrics")
	got := fmt.Sprintf("%s %.4f", totals.Get("extra.requests"), totals.Get("total_cost_usd").Float())
	if want := fmt.Sprintf("%d %.4f", requests, dollars); got != want || dollars == 0 {
		t.Errorf("the requests and cost are %s, and /usages has %s", got, want)
	}
	const failed = `steps.#.observation.results|@flatten|#(extra.exit_code==1)`
	wantJSON(t, trajectory, map[string]string{
		"agent.version":    `"` + strings.Fields(w.Run("--version").Stdout)[1] + `"`,
		"agent.model_name": `"test/scripted"`,
		`steps.#(source=="user")#.message`: `["Report gross sales by month.","Change the query.","Tidy up.",` +
			`"One more thing."]`,
		`steps.#(source=="agent")#|#`:                                         "19",
		`steps.#(extra.context_management.type=="compaction")#|#`:             "2",
		`steps.#(reasoning_content=="Let me look.").tool_calls.0.extra`:       `{"raw_arguments":"{\"path\":"}`,
		failed + ".extra.is_error":                                            "true",
		"subagent_trajectories.#.extra.status":                                `["ok","ok","ok","ok","failed"]`,
		"subagent_trajectories.3.steps.#.tool_calls|@flatten|#.function_name": `["read","write","read","edit"]`,
		"steps.#.observation.results|@flatten|#.subagent_trajectory_ref|@flatten|#.trajectory_id": gjson.
			Get(trajectory, "subagent_trajectories.#.trajectory_id|@ugly").Raw,
	})
	celltest.Contains(t, trajectory, "So far: Change the query.", "sum_test.go:12: got 3, want 4")

	w.Write("package.json", "{}")
	w.Run("-c", "-p", "/export package.json").WantCode(1).WantStderr("give another name")
	w.WantFile("package.json", "{}")
	w.Run("-c", "-p", "/export run.json").WantCode(0).WantStderr("ends in .atif.json")

	t.Run("Harbor's validator", func(t *testing.T) {
		here := celltest.New(t, nil)
		validate := here.Harbor("python", "-m", "harbor.utils.trajectory_validator", w.Path("run.atif.json"))
		here.Launch(validate).Wait().WantCode(0).WantStdout("is valid")
	})
}
