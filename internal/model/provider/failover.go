package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/config"
)

// outageMemory is how long other agents pass over a model that has failed, so that each
// of them need not spend its own minutes on retries.
const outageMemory = 10 * time.Minute

// outages is which models have failed under one version of the settings.
type outages struct {
	config *config.Config
	failed sync.Map // a model's name to the time.Time of its failure
}

func (o *outages) recent(model string) bool {
	at, ok := o.failed.Load(model)
	return ok && time.Since(at.(time.Time)) < outageMemory
}

// withFallbacks puts the models of fallback_models behind first.
func (m *Models) withFallbacks(cfg *config.Config, first llm.Model) llm.Model {
	models := []llm.Model{first}
	for _, entry := range cfg.FallbackModels {
		model, err := m.openFallback(cfg, entry)
		if err != nil {
			m.warnOnce(fmt.Sprintf("fallback_models: %q cannot be used: %v", entry, err))
		} else if !slices.ContainsFunc(models, func(o llm.Model) bool { return o.Name() == model.Name() }) {
			models = append(models, model)
		}
	}
	if len(models) == 1 {
		return first
	}
	known := m.outages.Load()
	if known == nil || known.config != cfg {
		known = &outages{config: cfg}
		m.outages.Store(known)
	}
	return &failover{models: models, outages: known}
}

func (m *Models) openFallback(cfg *config.Config, entry string) (llm.Model, error) {
	provider, model, _ := strings.Cut(entry, ":")
	provider, model = strings.TrimSpace(provider), strings.TrimSpace(model)
	p := cfg.Provider(provider)
	switch {
	case provider == "" || model == "":
		return nil, errors.New("write it as provider:model")
	case p == nil:
		return nil, fmt.Errorf("there is no provider %q; /provides lists them", provider)
	}
	return m.openAt(cfg, *p, model)
}

func (m *Models) warnOnce(text string) {
	_, given := m.named.LoadOrStore(text, true)
	if !given && m.Warn != nil {
		m.Warn(text)
	}
}

// failover is a list of models, of which one is active. When that one is unavailable,
// the next takes over and stays. Each has its own client, which prices its own replies
// and sends back only the reasoning that it signed.
type failover struct {
	models  []llm.Model
	outages *outages
	active  atomic.Int32
}

func (f *failover) current() llm.Model { return f.models[f.active.Load()] }

func (f *failover) Name() string { return f.current().Name() }

func (f *failover) Window() int { return f.current().Window() }

func (f *failover) Priced(ctx context.Context) bool { return f.current().Priced(ctx) }

func (f *failover) Cost(used chat.Usage) float64 { return f.current().Cost(used) }

// advance makes the next model active, and the first after the last.
func (f *failover) advance() { f.active.Store((f.active.Load() + 1) % int32(len(f.models))) }

func (f *failover) Stream(ctx context.Context, req llm.Request, emit func(chat.Happening)) (llm.Reply, error) {
	tookOver := f.avoidOutage(emit)
	var failures []string
	for {
		model := f.current()
		if tookOver && req.Tokens > model.Window() { // some servers would cut the request in silence
			return llm.Reply{}, &llm.Error{Fault: llm.Overflow, Message: "the request is too long for " + model.Name()}
		}
		reply, err := model.Stream(ctx, req, emit)
		if err == nil {
			f.outages.failed.Delete(model.Name())
		}
		// A fallback with a wrong key or name must not hide those after it.
		broken := tookOver && llm.FaultOf(err) == llm.Permanent && reply.Message == nil
		if err == nil || ctx.Err() != nil || !llm.Unavailable(err) && !broken {
			return reply, err
		}
		f.outages.failed.Store(model.Name(), time.Now())
		failures = append(failures, fmt.Sprintf("%s: %v", model.Name(), err))
		if len(failures) == len(f.models) {
			if reply.Message == nil { // else the part that arrived is counted under this model's name
				f.active.Store(0)
			}
			return reply, &llm.Error{Message: "no model could answer: " + strings.Join(failures, "; ")}
		}
		if reply.Message != nil { // void its deltas
			emit(chat.Retry{Attempt: reply.Attempts, Of: reply.Attempts, Err: err})
		}
		f.advance()
		tookOver = true
		emit(chat.Info{Warning: true, Text: fmt.Sprintf("%s failed: %v; %s takes over", model.Name(), err, f.Name())})
	}
}

// avoidOutage moves on from a model that has just failed, if there is one that has not.
// It reports whether it did.
func (f *failover) avoidOutage(emit func(chat.Happening)) bool {
	failed := f.Name()
	if !f.outages.recent(failed) {
		return false
	}
	sound := slices.IndexFunc(f.models, func(m llm.Model) bool { return !f.outages.recent(m.Name()) })
	if sound < 0 {
		return false
	}
	f.active.Store(int32(sound))
	emit(chat.Info{Warning: true, Text: fmt.Sprintf("%s failed a short while ago; %s takes over", failed, f.Name())})
	return true
}
