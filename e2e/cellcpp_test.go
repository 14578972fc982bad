package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/session"
)

// cellCppFolder lays out a data folder as cell.cpp leaves it, with one session
// that changes shape twice, and returns the session's id and transcript.
func cellCppFolder(t *testing.T, w *celltest.World) (id, transcript string) {
	t.Helper()
	fixture := func(name string) string {
		data, err := os.ReadFile(filepath.Join("..", "internal", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for _, shape := range []string{"chat", "responses", "anthropic"} {
		transcript += strings.ReplaceAll(fixture("state/session/testdata/cellcpp/"+shape+".jsonl"), "\n", "\r\n")
	}
	transcript += `{"role":"system","content":"Skill: always say pears."}` + "\r\n"

	key := session.Key(w.Dir)
	id = key + "-1789051971045-d72020ad"
	w.Write(w.SessionFile(id, "messages.jsonl"), transcript)
	w.Write(w.SessionFile(id, "interrupt.json"), "")
	w.Write("~/.cell/sessions/sessions.json", fmt.Sprintf(`{%q:%q}`, key, w.Dir))
	w.Write("~/.cell/usages.json", strings.Replace(fixture("state/usage/testdata/cellcpp.json"), `"old"`, `"`+id+`"`, 1))
	w.Write("~/.cell/.crypt", fixture("state/vault/testdata/v2-aes/crypt"))
	w.Write("~/.cell/.key", fixture("state/vault/testdata/v2-aes/key"))

	family, _, _ := strings.Cut(string(w.Style), "-")
	provider := fmt.Sprintf(`"base":%q,"key":"provider:openai"`, w.Server.Base(w.Style))
	config := fmt.Sprintf(`{"models":[{"provider":%q,"model":"scripted",%s}],"current_model":0}`, family, provider)
	if w.Style == llmtest.Responses { // the older shapes cannot name this style
		config = fmt.Sprintf(`{"providers":[{"name":"openai","style":"openai","api_style":"openai-responses",%s}],"current_model":"scripted"}`, provider)
	}
	w.Write("~/.cell/config.json", config)
	return id, transcript
}

// usages is the part of usages.json that counts requests.
type usages struct {
	Sessions, Models map[string]struct{ Requests int }
}

func readUsages(t *testing.T, w *celltest.World) (u usages) {
	t.Helper()
	if err := json.Unmarshal([]byte(w.Read("~/.cell/usages.json")), &u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestACellCppFolderOpens(t *testing.T) {
	t.Parallel()
	for _, style := range llmtest.Styles() {
		t.Run(string(style), func(t *testing.T) { // in turn: opening the old vault takes 256 MiB
			w := celltest.New(t, llmtest.Always(llmtest.Say("ok")),
				celltest.Style(style), celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: "dummy-openai"}))
			id, transcript := cellCppFolder(t, w)
			config, vault := w.Read("~/.cell/config.json"), w.Read("~/.cell/.crypt")

			w.Run("-c", "-p", "/reload").WantCode(1).WantStderr("no interrupted turn")
			celltest.Lacks(t, w.Run("-c", "-p", "And now?").WantAnswer("ok").Stderr, "damaged")
			w.Dir = filepath.Dir(w.Write("~/elsewhere/file", ""))
			w.Run("--session", id, "-p", "Again.").WantAnswer("ok")

			for _, r := range w.Requests() {
				for _, said := range []string{"What is here?", "Reading.", "apples", "File: a.wav", "Fruit."} {
					if n := strings.Count(r.Text(), said); n != 3 {
						t.Errorf("%q was sent %d times, want once for each shape", said, n)
					}
				}
				celltest.Contains(t, r.Text(), "the nightly run failed", "always say pears", "And now?")
				celltest.Lacks(t, string(r.Body), "the old agent", "interrupted", "c2ln")
				if n := strings.Count(string(r.Body), "cGl4ZWxz"); n != 3 {
					t.Errorf("the image was sent %d times, want 3", n)
				}
			}
			if missed := w.Server.Discontinuities(); len(missed) > 0 {
				t.Error(missed)
			}
			if u := readUsages(t, w); u.Sessions[id].Requests != 4 || u.Models["openai:small"].Requests != 2 {
				t.Errorf("the usage is %+v", u)
			}
			w.WantFile(w.SessionFile(id, "messages.jsonl.bak"), transcript)
			w.WantFile("~/.cell/config.json", config)
			w.WantFile("~/.cell/.crypt", vault)
		})
	}
}

func TestBlankMessagesDoNotWedgeASession(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.Style(style), celltest.Serving(llmtest.Options{NeedsAlternation: true}))
		const exchange = `{"role":"user","content":""}` + "\n" + `{"role":"assistant","content":"Pardon?"}` + "\n"
		w.Write(w.SessionFile(session.Key(w.Dir)+"-1789051971045-d72020ad", "messages.jsonl"), exchange+exchange)
		w.Run("-c", "-p", "one").WantAnswer("ok")
		w.Run("-c", "-p", "two").WantAnswer("ok")
		if n := strings.Count(w.LastRequest().Text(), "Pardon?"); n != 2 || len(w.Server.Rejected()) > 0 {
			t.Errorf("%d old replies were sent, and %d requests refused", n, len(w.Server.Rejected()))
		}
	})
}
