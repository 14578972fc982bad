package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// onSmallDisk runs cell with its data folder on a file system of its own that has
// this many KiB free, and then copies the folder back.
func onSmallDisk(t *testing.T, w *celltest.World, free int, args ...string) celltest.Result {
	t.Helper()
	const mount = `mount -t tmpfs -o size=2m none "$DISK"`
	w.Setenv("DISK", filepath.Dir(w.Write("~/disk/mount-point", "")))
	unshare := celltest.Need(t, "unshare")
	if out, err := w.Program(unshare, "-Urm", "sh", "-c", mount).CombinedOutput(); err != nil {
		celltest.Unavailable(t, "cannot mount in a user namespace: "+string(out))
	}
	script := mount + fmt.Sprintf(` && cp -a "$CELL_HOME" "$DISK/data" && head -c %dK /dev/zero >"$DISK/room" || exit 99
		cat /dev/zero >"$DISK/filler" 2>/dev/null; rm "$DISK/room"
		CELL_HOME="$DISK/data" "$@"; code=$?
		rm -r "$CELL_HOME" && cp -a "$DISK/data" "$CELL_HOME" && exit $code`, free)
	return w.Launch(w.Program(unshare, append([]string{"-Urm", "sh", "-c", script, "sh", celltest.Binary(t)}, args...)...)).Wait()
}

func TestAFullDiskIsAClearErrorAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, free := range []int{0, 4, 12, 24, 48, 96} { // each runs out at another write
		t.Run(fmt.Sprint(free, " KiB free"), func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Always(llmtest.Say("Ready.")), celltest.Serving(llmtest.Options{Window: 6000}))
			w.SetProvider("model_context_windows", map[string]int{llmtest.Model: 6000})
			w.Run("-p", "Get ready.").WantAnswer("Ready.")

			w.Server.SetScript(endlessWork())
			onSmallDisk(t, w, free, "-c", "--yes", "-p", "Work.").WantCode(1).WantStderr("cannot save the conversation", "no space left on device")
			wantSaved(t, w, w.Requests())
			w.Transcript() // no line is torn

			w.Server.SetScript(llmtest.Always(llmtest.Say("Still here.")))
			celltest.Lacks(t, w.Run("-c", "-p", "Hello?").WantAnswer("Still here.").Stderr, "damaged")
			celltest.Contains(t, w.LastRequest().Text(), "Get ready.")
			if u := readUsages(t, w); u.Sessions[w.Session()].Requests < 2 {
				t.Errorf("the earlier usage was lost: %+v", u)
			}
		})
	}
}

func TestAFullDiskLeavesSettingsAndTheConversationAsTheyWere(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Ready.")))
	w.Run("-p", "Get ready.").WantAnswer("Ready.")
	path := w.SessionFile(w.Session(), "messages.jsonl")
	config, transcript := w.Read("~/.cell/config.json"), w.Read(path)
	for _, input := range []string{"/think high", "/clear", "/fork", strings.Repeat("long ", 2000)} {
		onSmallDisk(t, w, 0, "-c", "-p", input).WantCode(1).WantStderr("no space left on device")
		w.WantFile("~/.cell/config.json", config)
		celltest.Contains(t, w.Read(path), transcript) // a short note may fit in the last block
	}
	w.Run("-c", "-p", "Hello?").WantAnswer("Ready.")
	celltest.Contains(t, w.LastRequest().Text(), "Get ready.")
}
