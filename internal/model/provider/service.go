package provider

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"cell/internal/model/llm"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
)

// ModelInfo is what is known of a model. Zero and nil mean not known.
type ModelInfo struct {
	ID        string
	Window    int
	MaxOutput int
	Price     *config.Price
	Thinking  *llm.ThinkingSupport
	// Only the catalogue has these.
	Efforts llm.Efforts
	Tiers   []Tier // lowest first
}

// or fills the gaps in m from other.
func (m ModelInfo) or(other ModelInfo) ModelInfo {
	return ModelInfo{
		ID:        cmp.Or(m.ID, other.ID),
		Window:    cmp.Or(m.Window, other.Window),
		MaxOutput: cmp.Or(m.MaxOutput, other.MaxOutput),
		Price:     cmp.Or(m.Price, other.Price),
		Thinking:  cmp.Or(m.Thinking, other.Thinking),
	}
}

// service is what all agents on one provider share.
type service struct {
	cooldown  llm.Cooldown
	keyHeader atomic.Pointer[string] // the header in which the service has accepted a key

	mu      sync.Mutex
	models  map[string]*knowledge
	command *keyCommand
}

// knowledge is what a server has said of one model.
type knowledge struct {
	listed    ModelInfo
	listedAt  stage
	asked     stage
	ceiling   int  // the window that an overflow named, which beats any list
	truncates bool // the server drops what does not fit, and says nothing
	warned    bool
}

// stage is when a server was asked about a model. A local server knows the
// window only once it has loaded the model.
type stage int

const (
	beforeReply stage = iota + 1
	afterReply
)

// with calls f on a model's knowledge, under the lock.
func (s *service) with(model string, f func(*knowledge)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.models[model] == nil {
		s.models[model] = new(knowledge)
	}
	f(s.models[model])
}

// learn asks the server about a model in the background, unless some agent already
// has. The question outlives ctx. A failure is ignored, since the catalogue and
// overflow errors also give the window.
func (l link) learn(ctx context.Context, model string, now stage) {
	local := isLocal(l.host)
	var due bool
	l.with(model, func(k *knowledge) {
		due = k.asked == 0 || local && k.asked < now
		k.asked = max(k.asked, now)
	})
	if !due {
		return
	}
	go func() {
		defer crash.Guard(ctx)
		l.inquire(context.WithoutCancel(ctx), model, now)
	}()
}

// inquire asks the server about a model, and records the answer.
func (l link) inquire(ctx context.Context, model string, now stage) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, _ := l.list(ctx)
	info := findModel(list, model, isLocal(l.host))
	var truncates bool
	_, vendor := vendorAt(l.endpoint.Base)
	if info.Window == 0 && !vendor && l.cloud == noCloud {
		info.Window, truncates = l.loadedWindow(ctx, model)
	}
	l.with(model, func(k *knowledge) {
		if now >= k.listedAt { // the answers may come out of order
			k.listed, k.listedAt = info.or(k.listed), now
			k.truncates = k.truncates || truncates
		}
	})
}

// findModel returns the named model from the list. A local server with only one model
// answers to any name, so there that model is returned.
func findModel(list []ModelInfo, model string, local bool) ModelInfo {
	for _, info := range list {
		if info.ID == model {
			return info
		}
	}
	if local && len(list) == 1 {
		return list[0]
	}
	return ModelInfo{}
}

const listTimeout = 30 * time.Second
