package config_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"cell/internal/chat"
	"cell/internal/state/config"
)

func update(t *testing.T, root string, change func(*config.Config)) {
	t.Helper()
	if err := config.Update(root, func(c *config.Config) error { change(c); return nil }); err != nil {
		t.Error(err)
	}
}

const handWritten = `// mine
{
    "version": 1,
    "link_port": 7, // unknown to cell
    "providers": [
        // the cheap one
        {"name": "a", "api_style": "openai-chat", "colour": "red"},
    ],
    "thread_pool_size": "4",
    "allow": [
        "ls", // harmless
        "make"
    ],
    "current_model": "old" /* for now */
}
`

func TestASaveChangesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	want := strings.NewReplacer(`"old"`, `"<new>"`, `"a"`, `"b"`, `"make"`, `"go test"`).Replace(handWritten)
	for _, ending := range []string{"\n", "\r\n"} {
		root := rootWith(t, strings.ReplaceAll(handWritten, "\n", ending))
		update(t, root, func(c *config.Config) {
			c.CurrentModel, c.Providers[0].Name, c.Allow[1] = "<new>", "b", "go test"
		})
		d := diff(strings.ReplaceAll(want, "\n", ending), read(t, config.Path(root)))
		if d != "" {
			t.Error(d)
		}
	}
}

func TestNothingIsWrittenWithoutAChange(t *testing.T) {
	t.Parallel()
	root, failure := rootWith(t, "{}"), errors.New("no")
	update(t, root, func(*config.Config) {})
	err := config.Update(root, func(c *config.Config) error { c.Tools = false; return failure })
	text := read(t, config.Path(root))
	if text != "{}" || !errors.Is(err, failure) {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestWhatIsSavedLoadsBack(t *testing.T) {
	t.Parallel()
	starts := []string{"", "{}", "{ // empty\n}",
		`{"allow":"ls","providers":[{},{"name":"anthropic"}],"tools":1,"tools":0}`,
		handWritten, read(t, "testdata/v1.json"), read(t, "testdata/legacy-models.json"),
		read(t, "testdata/legacy-flat.json")}
	for seed := range 3 * len(starts) {
		start := starts[seed%len(starts)]
		root, r := rootWith(t, start), rand.New(rand.NewPCG(uint64(seed), 1))
		for range 15 {
			var want *config.Config
			update(t, root, func(c *config.Config) { changeAtRandom(c, r); want = c.Clone() })
			text := read(t, config.Path(root))
			d := diff(want, load(t, root))
			if d != "" {
				t.Fatalf("seed %d:\n%s\n%s", seed, d, text)
			}
			if start == handWritten && !strings.Contains(text, `"link_port": 7, // unknown to cell`) {
				t.Fatalf("seed %d lost an unknown key:\n%s", seed, text)
			}
		}
	}
}

func changeAtRandom(c *config.Config, r *rand.Rand) {
	word := []string{"a", "b", `q"\`, "// x", "é\n<"}[r.IntN(5)] + "."
	p, n := c.Current(), r.IntN(9)
	switch {
	case n == 0 || p == nil:
		c.Providers = append(c.Providers, config.Provider{Name: c.FreeName("p"), Style: "openai", APIStyle: "openai-chat"})
		c.Select(c.Providers[len(c.Providers)-1].Name)
	case n == 1:
		c.Providers, c.CurrentProvider = c.Providers[1:], ""
		p := c.Current()
		if p != nil {
			c.CurrentProvider = p.Name
		}
	case n == 2:
		p.Name = c.FreeName("renamed")
		c.CurrentProvider = p.Name
	case n == 3:
		p.SetWindow(word, r.IntN(2)*4096)
	case n == 4:
		c.Allow = append(c.Allow, word)
	case n == 5:
		c.Allow = slices.DeleteFunc(c.Allow, func(string) bool { return r.IntN(2) == 0 })
	case n == 6:
		c.Think, c.Tools = chat.Think(r.IntN(6)), !c.Tools
	case n == 7:
		_ = p.SetAPIStyle([]string{"anthropic", "openai-chat", "openai-responses"}[r.IntN(3)])
		p.Base, p.Key = "https://api.openai.com/v1", ""
	default:
		c.ActiveSessions[word], c.System, c.CurrentModel = word, word, fmt.Sprint("model-", r.IntN(3))
	}
}

func TestLegacyShapesMigrateAndKeepACopy(t *testing.T) {
	t.Parallel()
	list, flat := config.Default(), config.Default()
	list.Providers = []config.Provider{
		{Name: "openai", Style: "openai", APIStyle: "openai-chat", Base: "https://a.example/v1", Key: "k1"},
		{Name: "openai-1", Style: "openai", APIStyle: "openai-chat", Base: "https://b.example/v1"},
		{Name: "anthropic", Style: "anthropic", APIStyle: "anthropic"},
	}
	list.CurrentProvider, list.CurrentModel, list.Think, list.Mode = "openai-1", "three", chat.ThinkMed, chat.ReadOnly
	flat.Providers = []config.Provider{
		{
			Name:     "anthropic",
			Style:    "anthropic",
			APIStyle: "anthropic",
			Base:     "https://a.example",
			Key:      "k1",
			Proxy:    "http://p.example:3128",
		},
	}
	flat.CurrentProvider, flat.CurrentModel = "anthropic", "one"
	for file, want := range map[string]*config.Config{"legacy-models.json": list, "legacy-flat.json": flat} {
		text := read(t, "testdata/"+file)
		root := rootWith(t, text)
		d := diff(want, load(t, root))
		if d != "" {
			t.Errorf("%s:\n%s", file, d)
		}
		update(t, root, func(c *config.Config) { c.Tools, want.Tools = false, false })
		d = diff(want, load(t, root))
		if d != "" {
			t.Errorf("%s, saved:\n%s", file, d)
		}
		saved := read(t, config.Path(root))
		if strings.Contains(saved, `"provider"`) || read(t, config.Path(root)+".bak") != text {
			t.Errorf("%s: want the new shape and a copy of the old:\n%s", file, saved)
		}
	}
}

func TestConcurrentUpdatesAllSurvive(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	var wg sync.WaitGroup
	for i := range 10 {
		wg.Go(func() { update(t, root, func(c *config.Config) { c.Allow = append(c.Allow, fmt.Sprint(i)) }) })
	}
	wg.Wait()
	got := strings.Join(slices.Sorted(slices.Values(load(t, root).Allow)), "")
	if got != "0123456789" {
		t.Errorf("got rules %s", got)
	}
}
