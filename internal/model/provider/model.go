package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/llm/anthropic"
	"cell/internal/model/llm/openaichat"
	"cell/internal/model/llm/responses"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
)

const (
	defaultWindow = 128_000
	// leastOutput is the lowest output limit that is sent, however full the window seems.
	// The request's size is only an estimate, and the server reports a real overflow.
	leastOutput = 1024
	// roomyWindow is large enough for real work. A smaller window gets the warning about
	// truncation.
	roomyWindow = 32_000
	// inquiryDelay is how long cell waits before it asks the server about the model, so
	// that the question never competes with the first request, and a quick one-shot run
	// never asks it.
	inquiryDelay = 100 * time.Millisecond
)

// Open returns a new client for one agent. It does no I/O. warn, which may be
// nil, is called only from within Stream.
func (pool *Pool) Open(p config.Provider, name string, warn func(string)) (llm.Model, error) {
	if name == "" {
		return nil, fmt.Errorf("no model is named for %s: use --model NAME", p.Name)
	}
	l, err := pool.link(p)
	if err != nil {
		return nil, err
	}
	if l.cloud == vertex {
		if err := l.addressVertex(name); err != nil {
			return nil, err
		}
	}
	m := &model{link: l, name: name, warn: warn, configured: configured(p, name), catalogued: lookUp(l.host, name)}
	m.endpoint.Model, m.endpoint.Efforts = name, m.catalogued.Efforts
	m.endpoint.Timeout = time.Duration(p.RequestTimeout) * time.Second
	m.key.find, m.endpoint.Key = m.endpoint.Key, m.key.get
	m.endpoint.Thinking = func() (llm.ThinkingSupport, bool) {
		support := m.info().Thinking
		if support != nil {
			return *support, true
		}
		return llm.ThinkingSupport{}, false
	}
	client, err := m.dial()
	if err != nil {
		return nil, err
	}
	m.client = llm.Retrying(client, &m.cooldown)
	return m, nil
}

func (l link) dial() (llm.Client, error) {
	switch l.style {
	case llm.OpenAIChat:
		return openaichat.New(l.endpoint), nil
	case llm.OpenAIResponses:
		return responses.New(l.endpoint), nil
	case llm.Anthropic:
		return anthropic.New(l.endpoint), nil
	}
	return nil, fmt.Errorf("unknown API style %q: use openai-chat, openai-responses or anthropic", l.style)
}

// model adds what is known of a model to its style's client.
type model struct {
	link
	client                 llm.Client
	name                   string
	warn                   func(string)
	configured, catalogued ModelInfo
	key                    cachedKey
}

func configured(p config.Provider, model string) ModelInfo {
	info := ModelInfo{ID: model, Window: p.ModelContextWindows[model], MaxOutput: p.MaxOutputTokens}
	if price, ok := p.ModelPrices[model]; ok {
		info.Price = &price
	}
	return info
}

// reported returns what the server has said of a model so far.
func (s *service) reported(model string) (info ModelInfo) {
	s.with(model, func(k *knowledge) { info = ModelInfo{Window: k.ceiling}.or(k.listed) })
	return info
}

func (m *model) info() ModelInfo { return m.configured.or(m.reported(m.name)).or(m.catalogued) }

func (m *model) Name() string { return m.endpoint.Provider + ":" + m.name }

// Window returns the window from config, the server or the catalogue, in that order.
// If an overflow error has named a smaller one, that wins.
func (m *model) Window() int {
	window := cmp.Or(m.info().Window, defaultWindow)
	m.with(m.name, func(k *knowledge) { window = min(window, cmp.Or(k.ceiling, window)) })
	return window
}

func (m *model) Stream(ctx context.Context, req llm.Request, emit func(chat.Happening)) (llm.Reply, error) {
	m.warnOfTruncation()
	defer m.warnOfTruncation()
	req.MaxOutput = m.outputLimit(req)

	start, loaded := time.Now(), false
	slow := m.learnLater(ctx, beforeReply)
	reply, err := m.client.Stream(ctx, req, func(h chat.Happening) {
		switch h.(type) {
		case chat.TextDelta, chat.ReasoningDelta:
			if !loaded && time.Since(start) > inquiryDelay {
				loaded = true
				m.learn(ctx, m.name, afterReply)
			}
		}
		emit(h)
	})
	slow.Stop()
	if err != nil {
		m.key.Store(nil) // the person may set another before trying again
	}

	if e, ok := errors.AsType[*llm.Error](err); ok && e.Window > 0 {
		m.with(m.name, func(k *knowledge) { k.ceiling = e.Window })
	}
	if reply.Message != nil {
		m.price(reply.Message)
	}
	switch {
	case err != nil:
	case len(reply.Message.Calls) > 0: // the run goes on
		m.learn(ctx, m.name, afterReply)
	default:
		m.learnLater(ctx, afterReply)
	}
	return reply, err
}

// learnLater calls learn after inquiryDelay, unless the timer is stopped first.
func (m *model) learnLater(ctx context.Context, now stage) *time.Timer {
	return time.AfterFunc(inquiryDelay, func() {
		defer crash.Guard(ctx)
		m.learn(ctx, m.name, now)
	})
}

// outputLimit returns an output limit that fits in the window, as some servers count
// it against the window. It returns zero, which leaves the choice to the server, if no
// limit is known.
func (m *model) outputLimit(req llm.Request) int {
	limit := m.info().MaxOutput
	if req.MaxOutput > 0 {
		limit = min(req.MaxOutput, cmp.Or(limit, req.MaxOutput))
	}
	room := m.Window() - req.Tokens - req.Tokens/10
	return min(limit, max(room, leastOutput))
}

func (m *model) price(message *chat.Message) {
	p, u := m.priceAt(message.Usage.Input), message.Usage
	if p == nil || u.Cost > 0 { // the service's own figure is the better one
		return
	}
	fresh := max(u.Input-u.Cached-u.CacheWrite, 0)
	message.Usage.Cost = (float64(fresh)*p.Input + float64(u.Output)*p.Output +
		float64(u.Cached)*cmp.Or(p.CacheRead, p.Input) + float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
	// Anthropic prices a write that lasts an hour at twice the input price.
	message.Usage.Cost += float64(u.HourWrite) * max(2*p.Input-cmp.Or(p.CacheWrite, p.Input), 0) / 1e6
}

func (m *model) warnOfTruncation() {
	if m.warn == nil {
		return
	}
	var window int
	m.with(m.name, func(k *knowledge) {
		n := k.listed.Window
		if k.truncates && !k.warned && n > 0 && n < max(roomyWindow, m.configured.Window) {
			window, k.warned = n, true
		}
	})
	if window > 0 {
		m.warn(fmt.Sprintf("Ollama runs %s with a window of %d tokens, and silently drops what does not fit: "+
			"restart it with OLLAMA_CONTEXT_LENGTH=%d or more",
			m.name, window, max(32768, m.configured.Window)))
	}
}
