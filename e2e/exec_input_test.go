//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

func execWith(arguments map[string]any) llmtest.Reply {
	encoded, _ := json.Marshal(arguments)
	return llmtest.Call("exec", string(encoded))
}

func inTerminal(line string) llmtest.Reply { return execWith(map[string]any{"cmd": line, "tty": true}) }

func typeKeys(keys string) llmtest.Reply {
	return execWith(map[string]any{"job": "job-1", "input": keys})
}

// exchange is a call, and what must come back from it or from the polls that follow.
type exchange struct {
	call llmtest.Reply
	want string
}

// exchangeAll runs a turn that makes each call once the one before has had its answer.
func exchangeAll(t *testing.T, w *celltest.World, exchanges []exchange, flags ...string) celltest.Result {
	t.Helper()
	next, polls, seen := 0, 0, ""
	w.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		if next > 0 {
			seen += r.LastResult()
			if want := exchanges[next-1].want; !strings.Contains(seen, want) {
				if polls++; polls > 2 || !strings.Contains(seen, "is running]") {
					return llmtest.Say("No " + want + " in " + seen)
				}
				return typeKeys("")
			}
		}
		if next == len(exchanges) {
			return llmtest.Say("Done.")
		}
		next, polls, seen = next+1, 0, ""
		return exchanges[next-1].call
	})
	return w.Run(append(flags, "-p", "go")...).WantAnswer("Done.")
}

func TestTypingIntoPython(t *testing.T) {
	t.Parallel()
	celltest.Need(t, "python3")
	exchangeAll(t, celltest.New(t, nil), []exchange{
		{inTerminal("python3 -i"), ">>> "},
		{typeKeys("def f(x):\n    return x * 7\n\nf(6)\n"), "42\n"},
		{typeKeys("import time; print(f(7), end='', flush=True); time.sleep(999)\n"), "49"},
		{typeKeys("\x03"), "KeyboardInterrupt"},
		{llmtest.Call("write_stdin", `{"session_id":1,"chars":"f(8)\n"}`), "56\n"},
		{typeKeys(strings.Repeat("1", 5000) + "\n"), "nothing was typed"},
		{typeKeys("\x04"), "[job-1 exited]\nexitcode=0"},
		{typeKeys("1\n"), "has ended"},
	}, "--yes")
}

func TestInputIsJudgedAsACommand(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Set("sandbox_mode", "full-access")
	w.Set("autoallow", true)
	w.Set("deny", []string{"touch"})
	w.Write("build/out", "kept")
	w.Write("~/.ssh/id_rsa", "dummy secret")
	exchangeAll(t, w, []exchange{
		{inTerminal("sh"), "is running"},
		{typeKeys("touch x\n"), "deny rule"},
		{typeKeys("rm -rf build\n"), "typed into job-1 (sh); it deletes recursively"},
		{typeKeys("rm -"), "Enter was not pressed"},
		{typeKeys("rf build\n"), "nobody to ask"},
		{typeKeys("\x03"), "is running"},
		{typeKeys("tou\\\n"), "is running"},
		{typeKeys("ch x\n"), "deny rule"},
		{typeKeys("\x03"), "is running"},
		{typeKeys("\x1b[A\n"), "recall a line"},
		{typeKeys("cd\n"), "is running"},
		{typeKeys("cat .ssh/id_rsa\n"), "protected"},
		{execWith(map[string]any{"job": "job-1", "input": "ls\n", "wd": "build"}), "do not go with input"},
		{execWith(map[string]any{"cmd": "cat", "input": "a\n"}), "input goes with job"},
		{execWith(map[string]any{"job": "job-9"}), "running: job-1"},
		{typeKeys("exit 3\n"), "exitcode=3"},
	})
	w.WantFile("build/out", "kept")
	if w.Exists("x") {
		t.Error("touch ran")
	}
}

func TestUndoTakesBackWhatInputChanged(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("a.txt", "first")
	w.Write("b.txt", "first")
	exchangeAll(t, w, []exchange{
		{inTerminal("sh"), "is running"},
		{typeKeys("rm a.txt; printf second >b.txt; exit\n"), "exitcode=0"},
	}, "--yes")
	w.WantFile("b.txt", "second")
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.WantFile("a.txt", "first")
	w.WantFile("b.txt", "first")
}

func TestPollingByIDIsNotALoop(t *testing.T) {
	t.Parallel()
	exchanges := []exchange{{execCall("echo up; sleep 999", true), "job-1"}, {typeKeys("a\n"), "without tty"}}
	for range 10 {
		exchanges = append(exchanges, exchange{execWith(map[string]any{"job": "1", "timeout": 0.01}), "is running"})
	}
	exchangeAll(t, celltest.New(t, nil), exchanges, "--yes")
}

func TestOutputThatIsNotUTF8GetsAHint(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	for line, hinted := range map[string]bool{
		`printf 'caf\351\n'`: true, `printf '\304\343' >&2`: true, `printf 'h\0i\0\n\0'`: true,
		`printf 'caf\303'; printf '\251 \357\277\275'`: false, `printf 'one\0two\0'`: false,
	} {
		_, result := oneCall(w, "exec", map[string]any{"cmd": line}, "--yes")
		if strings.Contains(result, "not UTF-8") != hinted {
			t.Errorf("%s gave %s", line, result)
		}
	}
	exchangeAll(t, w, []exchange{{inTerminal(`printf 'caf\351\n'`), "not UTF-8"}}, "--yes", "--new")
}

func TestADeeplyNestedCommandIsRefused(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	for _, line := range []string{strings.Repeat("(", 200_000), strings.Repeat("eval ", 20) + "true"} {
		_, result := oneCall(w, "exec", map[string]any{"cmd": line}, "--yes", "--new")
		celltest.Contains(t, result, "nested too deeply")
	}
}

// keptPIDs returns the processes that a run says it kept, and ends them after the test.
func keptPIDs(t *testing.T, stderr string) (terminate func()) {
	t.Helper()
	match := regexp.MustCompile(`kept job-1 .* as pid ([0-9 ]+);`).FindStringSubmatch(stderr)
	if match == nil {
		t.Fatalf("nothing was kept: %s", stderr)
	}
	pids := strings.Fields(match[1])
	terminate = func() {
		for _, text := range pids {
			pid, _ := strconv.Atoi(text)
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		pids = nil
	}
	t.Cleanup(terminate)
	return terminate
}

func jobLog(w *celltest.World, stderr string) string {
	return w.Read(regexp.MustCompile(`goes to (\S+\.log)`).FindStringSubmatch(stderr)[1])
}

func TestAKeptServerStillAnswers(t *testing.T) {
	t.Parallel()
	celltest.Need(t, "python3")
	const serve = "python3 -m http.server --bind 127.0.0.1 0"
	for name, start := range map[string]llmtest.Reply{
		"pipe": execCall(serve, true), "terminal": inTerminal(serve), "left behind": execCall(serve+" &", true),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, nil)
			w.Write("page", "hello")
			orphan := proctest.NewWitness(t)
			r := exchangeAll(t, w, []exchange{
				{start, "job-1"}, {execCall(orphan.Watch("sleep 999 &"), false), ""},
			}, "--yes", "--keep-jobs")
			keptPIDs(t, r.Stderr)
			if orphan.Alive() {
				t.Error("what a foreground command left was kept too")
			}
			address := regexp.MustCompile(`http://127.0.0.1:\d+/`)
			proctest.Eventually(t, "the address", func() bool { return address.MatchString(jobLog(w, r.Stderr)) })
			for i := range 3 {
				response, err := http.Get(address.FindString(jobLog(w, r.Stderr)) + "page")
				if err != nil {
					t.Fatal(err)
				}
				body, _ := io.ReadAll(response.Body)
				_ = response.Body.Close()
				celltest.Contains(t, string(body), "hello")
				proctest.Eventually(t, "the log", func() bool { return strings.Count(jobLog(w, r.Stderr), "GET /page") == i+1 })
			}
		})
	}
}

func TestKeepJobsClaimsNoJobThatEnded(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	r := exchangeAll(t, w, []exchange{{inTerminal("true"), "exitcode=0"}}, "--yes", "--keep-jobs")
	celltest.Lacks(t, r.Stderr, "kept")
	w.Run("--keep-jobs", "--acp").WantCode(1).WantStderr("headless")
}
