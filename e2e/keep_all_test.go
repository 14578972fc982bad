//go:build unix

package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// endKept ends, after the test, all that a run says it kept.
func endKept(t *testing.T, stderr string) {
	t.Cleanup(func() {
		for _, match := range regexp.MustCompile(`as pid ([0-9 ]+);`).FindAllStringSubmatch(stderr, -1) {
			for text := range strings.FieldsSeq(match[1]) {
				pid, _ := strconv.Atoi(text)
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		}
	})
}

func TestKeepAllKeepsWhatAnyCommandLeft(t *testing.T) {
	t.Parallel()
	// A server prints more than a pipe holds, on both streams, before it answers.
	const server = `until [ -e asked ]; do sleep 0.05; done; set -e; seq 30000; seq 30000 >&2; touch "$1"`
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Calls(
			execCall("sh server.sh job", true),
			execCall("sh server.sh child &", false),
			execCall("(nohup sh server.sh daemon >/dev/null 2>&1 &)", false),
			execCall("echo nothing stays", false),
		),
		llmtest.Say("Started."),
	))
	w.Write("server.sh", server)
	r := w.Run("--yes", "--keep-all", "-p", "serve").WantCode(0)
	endKept(t, r.Stderr)
	r.WantStderr("kept job-1", "kept what a command (sh server.sh child &) left running as pid")
	if n := strings.Count(r.Stderr, "cell: kept"); n != 3 {
		t.Errorf("%d commands were kept, want 3: %s", n, r.Stderr)
	}
	w.Write("asked", "")
	for _, name := range []string{"job", "child", "daemon"} {
		celltest.Eventually(t, "the answer of the "+name, func() bool { return w.Exists(name) })
	}
	w.Run("--keep-all", "--acp").WantCode(1).WantStderr("--keep-all is for headless")
}
