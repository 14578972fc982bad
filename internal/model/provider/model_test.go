package provider

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

type clientFunc func(llm.Request) (llm.Reply, error)

func (f clientFunc) Stream(_ context.Context, req llm.Request, _ func(chat.Happening)) (llm.Reply, error) {
	return f(req)
}

// openWith opens a model whose requests go to f, and whose questions go to p.
func openWith(t *testing.T, pool *Pool, p config.Provider, name string, warn func(string), f clientFunc) llm.Model {
	t.Helper()
	m, err := pool.Open(p, name, warn)
	must(t, err)
	opened := m.(*model)
	opened.client = f
	t.Cleanup(func() { // no late question may outlive the test's server
		opened.with(name, func(k *knowledge) { k.asked = afterReply })
	})
	return m
}

func answer(llm.Request) (llm.Reply, error) { return llm.Reply{Message: &chat.Message{}}, nil }

func ask(t *testing.T, m llm.Model, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := m.Stream(t.Context(), req, func(chat.Happening) {})
	must(t, err)
	return reply
}

func waitForWindow(t *testing.T, m llm.Model, want int) {
	t.Helper()
	deadline := time.Now().Add(10 * time.Second)
	for m.Window() != want {
		time.Sleep(time.Millisecond)
		if time.Now().After(deadline) {
			t.Fatalf("the window is %d, want %d", m.Window(), want)
		}
	}
}

func TestOpenInEachStyle(t *testing.T) {
	t.Parallel()
	for style, wire := range map[string]llmtest.Style{
		"openai-chat":      llmtest.Chat,
		"openai-responses": llmtest.Responses,
		"anthropic":        llmtest.Anthropic,
	} {
		server, err := llmtest.Start(llmtest.Always(llmtest.Say("hello")), llmtest.Options{Key: "dummy", Window: 50_000})
		must(t, err)
		t.Cleanup(server.Close)
		pool, p := newPool(t), newProvider(t, "work", server.Base(wire), style)
		_, err = pool.Models(t.Context(), p)
		if e, ok := errors.AsType[*llm.Error](err); !ok || e.Status != http.StatusUnauthorized {
			t.Errorf("%s, with no key: got %v", style, err)
		}
		m, err := pool.Open(p, llmtest.Model, nil)
		must(t, err)
		pool.UseKey("work", "dummy") // after Open, which must not look for it
		reply := ask(t, m, llm.Request{
			Messages: []*chat.Message{{Role: chat.System, Content: "Be brief."}, {Role: chat.User, Content: "hi"}},
		})
		if reply.Message.Content != "hello" || m.Name() != "work:scripted" || server.Requests()[0].Style != wire {
			t.Errorf("%s: %s said %+v", style, m.Name(), reply.Message)
		}
		waitForWindow(t, m, 50_000)
	}
}

func TestWindowOrder(t *testing.T) {
	t.Parallel()
	const name = "claude-haiku-4-5"
	pool := newPool(t)
	p := newProvider(t, "", serve(t, pages{"/models": `{"data":[{"id":"` + name + `","context_length":9000}]}`}.serve), "")
	unknown, known := openWith(t, pool, p, "new", nil, answer), openWith(t, pool, p, name, nil, answer)
	if unknown.Window() != 128_000 || known.Window() != 200_000 {
		t.Errorf("before any request: %d and %d", unknown.Window(), known.Window())
	}
	ask(t, known, llm.Request{})
	waitForWindow(t, known, 9000)

	p.SetWindow(name, 20_000)
	set := openWith(t, pool, p, name, nil, func(llm.Request) (llm.Reply, error) {
		return llm.Reply{}, &llm.Error{Fault: llm.Overflow, Window: 8000}
	})
	waitForWindow(t, set, 20_000)
	_, err := set.Stream(t.Context(), llm.Request{}, func(chat.Happening) {})
	if llm.FaultOf(err) != llm.Overflow || set.Window() != 8000 || known.Window() != 8000 {
		t.Errorf("after an overflow: %v, %d and %d", err, set.Window(), known.Window())
	}
}

func TestAHungListDelaysNoRequest(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 16)
	base := serve(t, func(http.ResponseWriter, *http.Request) { asked <- struct{}{}; <-t.Context().Done() })
	m := openWith(t, newPool(t), newProvider(t, "", base, ""), "m", nil, answer)
	ask(t, m, llm.Request{})
	<-asked
	ask(t, m, llm.Request{})
	waitForWindow(t, m, 128_000)
}

func TestOllamaIsAskedAgainOnceLoadedAndWarnsOnce(t *testing.T) {
	t.Parallel()
	var loaded atomic.Bool
	askedEarly := make(chan struct{}, 2)
	p := newProvider(t, "ollama", serve(t, func(w http.ResponseWriter, r *http.Request) {
		if loaded.Load() {
			pages{"/api/ps": `{"models":[{"name":"m","context_length":4096}]}`}.serve(w, r)
		} else if r.URL.Path == "/api/ps" {
			askedEarly <- struct{}{}
		}
	})+"/v1", "")
	var warnings []string
	pool, warn := newPool(t), func(text string) { warnings = append(warnings, text) }
	first := openWith(t, pool, p, "m", warn, func(req llm.Request) (llm.Reply, error) {
		<-askedEarly
		loaded.Store(true)
		return answer(req)
	})
	ask(t, first, llm.Request{})
	waitForWindow(t, first, 4096)
	for range 2 {
		ask(t, openWith(t, pool, p, "m", warn, answer), llm.Request{})
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("got warnings %q", warnings)
	}
}

func TestOutputLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ catalogued, configured, asked, tokens, want int }{
		{0, 0, 0, 1000, 0},
		{0, 0, 500, 1000, 500},
		{64_000, 0, 0, 1000, 64_000},
		{64_000, 8000, 0, 1000, 8000},
		{64_000, 8000, 9000, 1000, 8000},
		{64_000, 0, 0, 100_000, 18_000},
		{64_000, 0, 0, 200_000, leastOutput},
	} {
		p := newProvider(t, "", serve(t, http.NotFound), "")
		p.MaxOutputTokens = c.configured
		m := openWith(t, newPool(t), p, "m", nil, func(req llm.Request) (llm.Reply, error) {
			if req.MaxOutput != c.want {
				t.Errorf("%+v: got %d", c, req.MaxOutput)
			}
			return answer(req)
		})
		m.(*model).catalogued.MaxOutput = c.catalogued
		ask(t, m, llm.Request{MaxOutput: c.asked, Tokens: c.tokens})
	}
}

func TestCostOnlyWhereThePriceIsKnown(t *testing.T) {
	t.Parallel()
	p := newProvider(t, "", serve(t, http.NotFound), "")
	p.ModelPrices = map[string]config.Price{
		"full": {Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5},
		"flat": {Input: 2, Output: 10},
	}
	for name, want := range map[string]float64{"full": 0.2 + 1 + 0.16 + 0.25, "flat": 2 + 1, "claude-haiku-4-5": 0} {
		m := openWith(t, newPool(t), p, name, nil, func(llm.Request) (llm.Reply, error) {
			return llm.Reply{
				Message: &chat.Message{Usage: chat.Usage{Input: 1e6, Cached: 8e5, CacheWrite: 1e5, Output: 1e5}},
			}, nil
		})
		got := ask(t, m, llm.Request{}).Message.Usage.Cost
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("%s costs %v, want %v", name, got, want)
		}
	}
}
