package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/model/llm"
	"cell/internal/state/config"
)

const (
	maxListBytes = 32 << 20
	maxListPages = 100
)

// Models returns the models that a provider lists, from all pages, in the
// server's order. Config and the catalogue add what they know.
func (pool *Pool) Models(ctx context.Context, p config.Provider) ([]ModelInfo, error) {
	l, err := pool.link(p)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := l.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the models of %s: %w", p.Name, err)
	}
	for i, info := range list {
		l.with(info.ID, func(k *knowledge) { k.listed = info.or(k.listed) })
		list[i] = configured(p, info.ID).or(l.reported(info.ID)).or(lookUp(l.host, info.ID))
	}
	return list, nil
}

// DefaultModel returns the model to use when none is named: the preset's, or else
// the server's only one.
func (pool *Pool) DefaultModel(ctx context.Context, p config.Provider) (string, error) {
	if preset, ok := vendorAt(Base(p)); ok {
		return preset.Model, nil
	}
	if c := cloudOf(p.Name, Base(p), p.APIStyle); c == azure || c == vertex {
		return cloudModel(c, p)
	}
	list, err := pool.Models(ctx, p)
	if err == nil && len(list) == 1 {
		return list[0].ID, nil
	}
	preset, _ := presetNamed(p.Name)
	if preset.Model != "" && ctx.Err() == nil {
		if err != nil || findModel(list, preset.Model, false).ID != "" {
			return preset.Model, nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("no model is named (use --model NAME), and cell could not %w", err)
	}
	if len(list) == 0 {
		return "", fmt.Errorf("%s lists no models: load one there, or name one with --model NAME", p.Name)
	}
	const shown = 8
	var names []string
	for _, info := range list[:min(len(list), shown)] {
		names = append(names, fmt.Sprintf("%q", info.ID))
	}
	if len(list) > shown {
		names = append(names, "…")
	}
	return "", fmt.Errorf("%s has %d models: choose one with --model NAME (%s)",
		p.Name, len(list), strings.Join(names, ", "))
}

func (l link) list(ctx context.Context) ([]ModelInfo, error) {
	if l.cloud == vertex {
		return nil, errors.New("there is no such list on Vertex: name a model with --model ID")
	}
	address, query := l.endpoint.Base+"/models", url.Values{}
	if l.style == llm.Anthropic {
		address = l.endpoint.Base + "/v1/models"
		query.Set("limit", "1000")
	}
	var list []ModelInfo
	seen := map[string]bool{}
	for range maxListPages {
		page, err := l.get(ctx, strings.TrimSuffix(address+"?"+query.Encode(), "?"))
		if err != nil {
			return nil, err
		}
		entries := page
		if !page.IsArray() {
			entries = page.Get("data")
		}
		if !entries.IsArray() && entries.Raw != "null" { // Ollama's empty list
			return nil, notAList(address)
		}
		before := len(list)
		for _, entry := range entries.Array() {
			info := l.parseModel(entry)
			if info.ID != "" && !seen[info.ID] {
				seen[info.ID] = true
				list = append(list, info)
			}
		}
		// A gateway that ignores after_id sends the same page for ever.
		if !page.Get("has_more").Bool() || len(list) == before {
			return list, nil
		}
		query.Set("after_id", cmp.Or(page.Get("last_id").Str, list[len(list)-1].ID))
	}
	return nil, fmt.Errorf("the list at %s has over %d pages", Redact(address), maxListPages)
}

func (l link) parseModel(entry gjson.Result) ModelInfo {
	info := ModelInfo{
		ID: entry.Get("id").Str,
		Window: tokens(entry, "max_input_tokens", "meta.n_ctx", "max_model_len", "context_length",
			"max_context_length", "context_window"),
		MaxOutput: tokens(entry, "top_provider.max_completion_tokens", "max_completion_tokens"),
	}
	if entry.Get("max_input_tokens").Exists() { // elsewhere max_tokens may mean the window
		info.MaxOutput = tokens(entry, "max_tokens")
	}
	switch l.host {
	case "generativelanguage.googleapis.com":
		info.ID = strings.TrimPrefix(info.ID, "models/")
	case "openrouter.ai": // others have the same field in other units
		perMillion := func(name string) float64 { return max(entry.Get("pricing."+name).Float(), 0) * 1e6 }
		input := perMillion("prompt")
		if input > 0 {
			info.Price = &config.Price{
				Input: input, Output: perMillion("completion"),
				CacheRead: perMillion("input_cache_read"), CacheWrite: perMillion("input_cache_write"),
			}
		}
	}
	types := entry.Get("capabilities.thinking.types")
	if types.IsObject() {
		info.Thinking = &llm.ThinkingSupport{
			Budget:   types.Get("enabled.supported").Bool(),
			Adaptive: types.Get("adaptive.supported").Bool(),
			Effort:   entry.Get("capabilities.effort.supported").Bool(),
		}
	}
	return info
}

// tokens returns the first count that is given, or zero.
func tokens(v gjson.Result, paths ...string) int {
	for _, path := range paths {
		n := v.Get(path).Int()
		if 0 < n && n < 1<<31 {
			return int(n)
		}
	}
	return 0
}

// loadedWindow asks llama.cpp, Ollama and LM Studio, each in its own way, for the
// window that the model was loaded with.
func (l link) loadedWindow(ctx context.Context, model string) (window int, truncates bool) {
	ask := func(path string) gjson.Result {
		answer, _ := l.get(ctx, strings.TrimSuffix(l.endpoint.Base, "/v1")+path)
		return answer
	}
	n := tokens(ask("/props"), "default_generation_settings.n_ctx")
	if n > 0 {
		return n, false
	}
	for _, m := range ask("/api/ps").Get("models").Array() {
		name := m.Get("name").Str
		if strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			return tokens(m, "context_length"), true
		}
	}
	for _, m := range ask("/api/v1/models").Get("models").Array() {
		for _, instance := range m.Get("loaded_instances").Array() {
			if instance.Get("id").Str == model {
				return tokens(instance, "config.context_length"), false
			}
		}
		if m.Get("key").Str == model {
			return tokens(m, "loaded_instances.0.config.context_length", "max_context_length"), false
		}
	}
	return 0, false
}

func (l link) get(ctx context.Context, address string) (gjson.Result, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	if err := l.endpoint.Authorize(req, l.style); err != nil {
		return gjson.Result{}, err
	}
	resp, err := l.endpoint.HTTP.Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return gjson.Result{}, l.endpoint.WithoutKey(llm.ErrorFrom(resp))
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxListBytes))
	if err != nil {
		return gjson.Result{}, err
	}
	if !json.Valid(body) {
		return gjson.Result{}, notAList(address)
	}
	return gjson.ParseBytes(body), nil
}

func notAList(address string) error {
	return fmt.Errorf("%s is not a list of models: check the base URL, which often ends in /v1", Redact(address))
}
