package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

var errCutOff = errors.New("the reply was cut off by the output limit")

// requester sends an agent's requests, each only if the spending limits allow it, and accounts for them.
type requester struct {
	*Loop
	space *space
	used  chat.Usage // by its own requests
}

func (l *Loop) newRequester(s *space) *requester { return &requester{Loop: l, space: s} }

// Consult makes one request, with no tools, apart from the conversation. It
// counts as this agent's usage.
func (l *Loop) Consult(ctx context.Context, model llm.Model, system, prompt string) (string, error) {
	return l.newRequester(l.newSpace()).consult(ctx, model, system, prompt)
}

// round sends the history once, and accounts for the reply.
func (r *requester) round(ctx context.Context, number int) (llm.Reply, error) {
	if err := r.allow(ctx, r.Model); err != nil {
		return llm.Reply{}, err
	}
	history := r.Transcript.History()
	req := llm.Request{
		Messages: history, Tools: r.space.tools, Think: r.Think,
		CacheKey: cacheKey(r.Source), Tokens: r.space.meter.tokens(history),
	}
	r.emit(chat.RoundStarted{Round: number})

	start := time.Now()
	var first time.Duration
	reply, err := r.Model.Stream(ctx, req, func(what chat.Happening) {
		if _, notice := what.(chat.Info); !notice {
			first = cmp.Or(first, time.Since(start))
		}
		r.emit(what)
	})
	m, took := reply.Message, time.Since(start)
	if m == nil {
		return reply, err
	}
	m.Millis = took.Milliseconds()
	r.spend(r.Model, req, m)
	if err != nil {
		return reply, err
	}
	r.Log.Infof("llm",
		"round=%d model=%s ctx_msgs=%d tok_in=%d tok_out=%d cache=%.1f%% time=%.2fs ttf=%.2fs tools=%d attempts=%d",
		number, r.Model.Name(), len(history), m.Usage.Input, m.Usage.Output, m.Usage.CacheRate(),
		took.Seconds(), cmp.Or(first, took).Seconds(), len(m.Calls), reply.Attempts)
	r.emit(chat.RoundEnded{
		Model: r.Model.Name(), Usage: m.Usage,
		Context: cmp.Or(m.Usage.Input, req.Tokens) + m.Usage.Output, Window: r.space.window(),
	})
	return reply, nil
}

// cacheKey is a hash, so that the service learns nothing of the directory.
func cacheKey(s chat.Source) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.Session+"/"+s.Agent)))
}

func (r *requester) consult(ctx context.Context, model llm.Model, system, prompt string) (string, error) {
	if err := r.allow(ctx, model); err != nil {
		return "", err
	}
	req := llm.Request{
		Messages: []*chat.Message{{Role: chat.System, Content: system}, {Role: chat.User, Content: prompt}},
		Tokens:   r.space.meter.estimate(len(system) + len(prompt)),
	}
	reply, err := model.Stream(ctx, req, func(what chat.Happening) {
		switch what.(type) {
		case chat.Retry, chat.Info:
			r.emit(what)
		}
	})
	if reply.Message != nil {
		r.spend(model, req, reply.Message)
	}
	if err != nil {
		return "", err
	}
	if reply.Stop == llm.StopLength {
		return "", errCutOff
	}
	if reply.Stop == llm.StopRefusal {
		return "", reply.Declined()
	}
	if llm.Blank(reply.Message.Content) {
		return "", errors.New("the model gave no text")
	}
	return strings.TrimSpace(reply.Message.Content), nil
}
