// Package openaichat speaks OpenAI's Chat Completions, as the many servers that
// imitate it need it spoken. A known host's habits are set from the start, and
// any other's are learnt from what it rejects.
package openaichat

import (
	"strings"

	"cell/internal/model/llm"
)

// New returns a client for the endpoint.
func New(e llm.Endpoint) llm.Client {
	d := &dialect{
		Endpoint: e, service: e.Service(llm.OpenAIChat),
		limitName: "max_tokens", ids: llm.IDRule{Longest: 40},
	}
	switch {
	case e.On("openai.com", "azure.com"):
		d.limitName = "max_completion_tokens"
	case e.On("deepseek.com", "moonshot.ai", "moonshot.cn", "kimi.com"):
		d.replay = always
	case e.On("groq.com"):
		d.replay = never
	case e.On("mistral.ai"):
		d.replay, d.alternates, d.ids = never, true, mistralIDs()
	case e.On("googleapis.com"):
		d.signsCalls = true
	}
	d.cache = cacheMarks(e)
	return llm.NewClient(e, llm.Wire{Style: llm.OpenAIChat, Path: "/chat/completions", List: "messages"}, d)
}

type dialect struct {
	llm.Endpoint
	service    string
	limitName  string // the member that limits the output
	effortCap  llm.EffortCap
	ids        llm.IDRule
	replay     replay
	alternates bool // a user message may not follow a result
	signsCalls bool // calls need a thought signature
	cache      llm.CacheMarks
}

// replay is what a server wants of earlier reasoning.
type replay int

const (
	asReceived replay = iota // only what this server sent, in the field that it used
	always                   // reasoning_content in every reply, even if empty
	neverEmpty               // as always, but the server treats an empty one as missing
	never
)

// cacheMarks returns the breakpoints that the model needs. Claude, behind any gateway,
// and Qwen on DashScope cache only what is marked.
func cacheMarks(e llm.Endpoint) llm.CacheMarks {
	model := strings.ToLower(e.Model)
	if strings.Contains(model, "claude") {
		return llm.CacheMarks{On: true, Hour: e.HourCache}
	}
	return llm.CacheMarks{On: e.On("aliyuncs.com") && strings.Contains(model, "qwen")}
}

func mistralIDs() llm.IDRule { return llm.IDRule{Longest: 9, Exact: true} }

func (d *dialect) Fields(req llm.Request) []llm.Field {
	fields := []llm.Field{llm.May("stream_options", map[string]bool{"include_usage": true})}
	if req.MaxOutput > 0 {
		fields = append(fields, llm.May(d.limitName, req.MaxOutput))
	}
	if req.CacheKey != "" && d.On("openai.com", "azure.com", "openrouter.ai", "moonshot.ai", "moonshot.cn") {
		fields = append(fields, llm.May("prompt_cache_key", req.CacheKey))
	}
	if d.On("openai.com") {
		fields = append(fields, llm.May("store", false))
	}
	if len(req.Tools) > 0 && d.On("z.ai", "bigmodel.cn") {
		fields = append(fields, llm.May("tool_stream", true))
	}
	return append(fields, d.thinking(req.Think)...)
}

func (d *dialect) Adapt(req llm.Request, e *llm.Error) bool {
	switch {
	case e.Mentions("reasoning_content") && e.Mentions("passed back", "is missing", "is required"):
		if d.replay == always || d.replay == neverEmpty {
			return llm.Learn(&d.replay, neverEmpty)
		}
		return llm.Learn(&d.replay, always)
	case e.Mentions("reasoning_content", "reasoning_details", "reasoning_text"),
		e.Mentions("messages") && e.Mentions("'reasoning'", `"reasoning"`):
		return llm.Learn(&d.replay, never)
	case e.Mentions("after role 'tool'", "roles must alternate"):
		return llm.Learn(&d.alternates, true)
	case e.Mentions("length of 9", "length 9"):
		return llm.Learn(&d.ids, mistralIDs())
	case e.Mentions("missing a thought_signature"):
		return llm.Learn(&d.signsCalls, true)
	case e.Mentions("cache_control"):
		return d.cache.Lessen()
	case d.ids.Tighten(e):
		return true
	case e.Mentions("'max_completion_tokens' instead"):
		return llm.Learn(&d.limitName, "max_completion_tokens")
	}
	return d.effortCap.Learn(d.effort(req.Think), e)
}
