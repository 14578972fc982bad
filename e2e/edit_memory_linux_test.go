package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestEditOfALargeFileStaysInItsMemory(t *testing.T) {
	t.Parallel()
	const random = "head -c 44400000 /dev/urandom | base64"
	for name, body := range map[string]string{
		"short lines":  "seq 7000000",
		"random, CRLF": random + ` | sed 's/$/\r/'`,
		"latin1":       random + ` -w0; printf '\351\r\n'`, // and all one line
	} {
		t.Run(name, func(t *testing.T) {
			encoding := map[string]string{"latin1": "latin1"}[name]
			w := celltest.New(t, llmtest.Sequence(
				llmtest.Call("read", fmt.Sprintf(`{"path":"f","limit":1,"encoding":%q}`, encoding)),
				llmtest.Call("edit", `{"path":"f","search":"<one>","content":"<two>"}`),
				llmtest.Call("edit", `{"path":"f","search":"'q' <two>","content":"'q' <three>"}`),
				llmtest.Say("done").Hang()), celltest.WithoutRace(), celltest.AnyBreaks())
			shell := func(line string) string { return w.Launch(w.Program("sh", "-c", line)).Wait().WantCode(0).Stdout }
			quotes := map[bool]string{true: `\221q\222`, false: "‘q’"}[encoding != ""]
			before := shell("(printf '" + quotes + " <one> '; " + body + ") >f; cksum f")

			p := w.Start("-p", "go", "--yes")
			for n := 2; n <= 4; n++ {
				p.WaitFor("a result", func() bool { return len(w.Requests()) >= n })
			}
			celltest.Contains(t, w.LastRequest().LastResult(), "1: ‘q’ <three>")
			wantPeakUnder250MiB(t, "edit", p.Pid)
			p.Kill()

			w.Setenv("PAGER", "")
			term := w.Terminal("-c")
			term.WaitPrompt()
			term.Enter("/diff")
			term.WaitBytes(0, "+1 -1")
			wantPeakUnder250MiB(t, "/diff", term.Pid)
			term.Enter("/undo")
			term.WaitText("restored f")
			wantPeakUnder250MiB(t, "/undo", term.Pid)
			if after := shell("cksum f"); after != before {
				t.Errorf("after /undo the file is %s, want %s", after, before)
			}
		})
	}
}

func wantPeakUnder250MiB(t *testing.T, what string, pid int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatal(err)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(peak, &kib); err != nil || kib >= 250<<10 {
		t.Errorf("%s: %d MiB resident, want under 250 (%v)", what, kib>>10, err)
	}
	t.Logf("%s: %d MiB resident at most", what, kib>>10)
}
