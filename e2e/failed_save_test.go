package e2e

import (
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// freezeConfig lets config.json be read but not saved, even by root, whom file
// modes do not stop. It becomes a link to a file whose name is as long as a
// name can be, so the longer name of a temporary copy is refused.
func freezeConfig(t *testing.T, w *celltest.World) {
	t.Helper()
	target := w.Write("~/"+strings.Repeat("c", 255), w.Read(configFile))
	if err := os.Remove(w.Path(configFile)); err != nil {
		t.Fatal(err)
	}
	if err := platform.Symlink(t, target, w.Path(configFile)); err != nil {
		t.Fatal(err)
	}
}

const frozenConfigError = "file name too long"

func TestAnUnsavedConfigLeavesTheKeysAlone(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"rm":                  {"-p", "/provide rm test"},
		"update key and base": {"-p", "/provide update test key:other-key base:URL/other"},
		"update name":         {"-p", "/provide update test name:second"},
		"update key and name": {"-p", "/provide update test key:other-key name:second"},
		"add":                 {"-p", "/provide add openai-chat:URL key:other-key name:second"},
		"flag":                {"--key", "other-key", "--model", "other"},
		"flag for a new one":  {"--key", "other-key", "--provider", "second", "--base", "URL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.Serving(llmtest.Options{Key: dummyKey}))
			w.Run("--key", dummyKey).WantCode(0)
			freezeConfig(t, w)
			config := w.Read(configFile)
			for i := range args {
				args[i] = strings.ReplaceAll(args[i], "URL", w.Server.Base(llmtest.Chat))
			}

			w.Run(args...).WantCode(1).WantStderr(frozenConfigError)

			w.WantFile(configFile, config)
			vault := w.Read("~/.cell/.crypt") // names its entries in plain text
			celltest.Contains(t, vault, celltest.ProviderName)
			celltest.Lacks(t, vault, "second")
			w.Run("-p", "hi").WantAnswer("ok") // the server takes only the first key
		})
	}
}

func TestAnUnsavedConfigLeavesARuleInBothPlaces(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	slashOK(t, w, "/allow make")
	w.Set("allow", []string{"make"})
	freezeConfig(t, w)
	before := slashOK(t, w, "/allow", "config.json", "this workspace").Stdout

	w.Run("-p", "/allow rm make").WantCode(1).WantStderr(frozenConfigError)

	if after := slashOK(t, w, "/allow").Stdout; after != before {
		t.Errorf("the rules were:\n%s\nand are now:\n%s", before, after)
	}
}

func TestARuleIsRemovedFromBothPlaces(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	slashOK(t, w, "/allow make")
	w.Set("allow", []string{"make"})

	slashOK(t, w, "/allow rm make")

	celltest.Lacks(t, slashOK(t, w, "/allow").Stdout, "make")
}

// afterAFailedStart returns cell at its prompt, with a job that could not be
// saved as it started. Saving works again.
func afterAFailedStart(t *testing.T, form string) (w teamWorld, term *celltest.Terminal, id string) {
	t.Helper()
	w = newTeam(t, together(plainChild("quick")))
	term = w.Terminal()
	converse(term, "/teamworks workflow job.json", "created tw-")
	id = w.job().ID

	// No file can replace a folder.
	path := w.SessionFile(w.Session(), "teamworks.json")
	if err := os.Rename(path, path+".aside"); err != nil {
		t.Fatal(err)
	}
	w.Write(path+"/obstacle", "")
	converse(term, "/teamworks "+form+" "+id, "cannot save the jobs")
	w.wantRequests("quick", 0)

	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".aside", path); err != nil {
		t.Fatal(err)
	}
	return w, term, id
}

// outputOf runs a slash command at the prompt, and returns what the terminal showed for it.
func outputOf(term *celltest.Terminal, line string) string {
	const marker = "tools: "
	seen := strings.Count(term.Text(), marker)
	term.Enter(line)
	term.Enter("/tool") // input takes effect in order
	term.Until("the end of "+line, func() bool { return strings.Count(term.Text(), marker) > seen })
	term.WaitPrompt()
	text := term.Text()
	return text[strings.LastIndex(text, "> "+line):]
}

func TestAJobWhoseStartWasNotSaved(t *testing.T) {
	t.Parallel()
	for _, form := range []string{"run", "run_bg"} {
		t.Run(form+" then run", func(t *testing.T) {
			t.Parallel()
			w, term, id := afterAFailedStart(t, form)
			celltest.Lacks(t, outputOf(term, "/teamworks status "+id), "running")
			converse(term, "/teamworks run "+id, "Report of quick.")
			w.wantStatus(job.Completed)
		})
		t.Run(form+" then rm", func(t *testing.T) {
			t.Parallel()
			w, term, id := afterAFailedStart(t, form)
			celltest.Lacks(t, outputOf(term, "/teamworks rm "+id), "running")
			celltest.Lacks(t, w.Read(w.SessionFile(w.Session(), "teamworks.json")), id)
		})
	}
}
