package llm_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/llm/llmtest"
)

// awkward has what strict servers reject unless it is mended.
func awkward() []*chat.Message {
	odd, reused := chat.NewCall("functions.ls:0", "ls", "{oops"), chat.NewCall("same", "ls", "{}")
	return append(opening(), &chat.Message{Role: chat.Assistant}, user("Anybody?"),
		&chat.Message{
			Role:      chat.Assistant,
			Calls:     []chat.Call{odd, reused},
			Service:   "elsewhere",
			Reasoning: []chat.Reasoning{{Text: "hm", Signed: []byte(`{"foreign":1}`)}},
		},
		result(odd, ""), result(reused, "ok", chat.Media{Type: "image/png", Data: []byte("png")},
			chat.Media{Type: "audio/flac", Data: []byte("flac")}),
		&chat.Message{Role: chat.Assistant, Calls: []chat.Call{reused}}, result(reused, "ok"), user("Go on"))
}

func tools() []chat.ToolSpec {
	return []chat.ToolSpec{{Name: "ls", Schema: []byte(`{"type":"object"}`)}}
}

func scripted(
	t *testing.T, style llm.Style, script llmtest.Script, opts llmtest.Options,
) (*llmtest.Server, llm.Endpoint) {
	t.Helper()
	s, err := llmtest.Start(script, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s, llm.Endpoint{
		Model: "m",
		Base:  s.Base(llmtest.Style(style)),
		Key:   func() (string, error) { return opts.Key, nil },
	}
}

func TestConversation(t *testing.T) {
	t.Parallel()
	for style, newClient := range styles {
		for _, opts := range []llmtest.Options{
			{Key: "k"}, {NeedsReasoningContent: true}, {RejectsReasoningContent: true, NeedsAlternation: true},
		} {
			s, e := scripted(t, style,
				llmtest.Always(llmtest.Calls(llmtest.Call("ls", "{}"),
					llmtest.Call("ls", `{"a": 1}`)).Saying("Let me look").Thinking("I wonder")), opts)
			c, req := newClient(e), llm.Request{Messages: awkward(), Tools: tools(), Think: chat.ThinkLow}
			for range 4 {
				m := mustStream(t, c, req)
				req.Messages = append(req.Messages, m, result(m.Calls[0], "a"), result(m.Calls[1], "b"))
			}
			mustStream(t, c, req)
			faults := append(s.Violations(), s.Discontinuities()...)
			if len(faults) > 0 {
				t.Errorf("%s %+v: %q", style, opts, faults)
			}
			mustStream(t, newClient(e), req)
			all := s.Requests()
			kept, restarted := string(all[len(all)-2].Body), string(all[len(all)-1].Body)
			if kept != restarted {
				t.Errorf("%s %+v: a restart changed\n%s\nto\n%s", style, opts, kept, restarted)
			}
			replayed := strings.Count(kept, "I wonder")
			if replayed != 4 && !opts.RejectsReasoningContent || strings.Contains(kept, "foreign") {
				t.Errorf("%s %+v: wrong reasoning in %s", style, opts, kept)
			}
		}
	}
}

func TestCancelKeepsText(t *testing.T) {
	t.Parallel()
	for style, newClient := range styles {
		_, e := scripted(t, style, llmtest.Always(llmtest.Call("ls", `{"a":1}`).Saying("word").Hang()), llmtest.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		reply, err := newClient(e).Stream(ctx, llm.Request{Messages: opening()}, func(chat.Happening) { cancel() })
		m := reply.Message
		if !errors.Is(err, context.Canceled) || m.Content != "word" || len(m.Calls) > 0 {
			t.Errorf("%s: got %+v, %v", style, m, err)
		}
	}
}

func TestRefusedConnectionGetsTwoTries(t *testing.T) {
	t.Parallel()
	s, e := scripted(t, llm.OpenAIChat, nil, llmtest.Options{})
	s.Close()
	reply, err := llm.Retrying(styles[llm.OpenAIChat](e), nil).Stream(t.Context(),
		llm.Request{Messages: opening()}, ignore)
	if llm.FaultOf(err) != llm.Unreachable || reply.Attempts != 2 {
		t.Errorf("got %d tries: %v", reply.Attempts, err)
	}
}

func TestClosedConnectionIsNoFailure(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		serving(200, events(deltas("stop")))(w, r)
	}))
	defer s.Close()
	c := styles[llm.OpenAIChat](llm.Endpoint{Base: s.URL, HTTP: s.Client()})
	for range 2 {
		mustStream(t, c, llm.Request{Messages: opening()})
	}
}

func TestRequests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		style                     llm.Style
		host, model, extra, first string // first is a rejection of the first request
		path, want                string // in the last request's body, or a header
	}{
		{style: llm.OpenAIChat, path: "Authorization", want: "Bearer k"},
		{style: llm.OpenAIChat, host: "r.openai.azure.com", path: "Api-Key", want: "k"},
		{
			style: llm.OpenAIChat,
			host:  "api.openai.com",
			path:  "[max_completion_tokens,prompt_cache_key,reasoning_effort]",
			want:  `[32000,"key","xhigh"]`,
		},
		{style: llm.OpenAIChat, host: "api.mistral.ai", path: "X-Affinity", want: "key"},
		{style: llm.OpenAIChat, host: "api.deepseek.com", path: "messages.#.reasoning_content", want: `["hm",""]`},
		{style: llm.OpenAIChat, host: "api.z.ai", path: "[thinking.clear_thinking,tool_stream]", want: "[false,true]"},
		{style: llm.OpenAIChat, host: "dashscope.aliyuncs.com", path: "thinking_budget", want: "32768"},
		{
			style: llm.OpenAIChat,
			host:  "openrouter.ai",
			model: "anthropic/claude",
			path:  "messages.0.content.0.cache_control.type",
			want:  "ephemeral",
		},
		{style: llm.OpenAIChat, path: "messages.5.content.#.type", want: `["text","image_url","text"]`},
		{
			style: llm.OpenAIChat,
			extra: `{"max_tokens":7,"top_k":1,"stream_options":null}`,
			path:  "[max_tokens,top_k,stream_options]",
			want:  "[7,1]",
		},
		{style: llm.OpenAIChat, first: `extra_forbidden: stream_options`, path: "[stream_options,stream]", want: "[true]"},
		{style: llm.OpenAIChat, first: `Use 'max_completion_tokens' instead`, path: "max_completion_tokens", want: "32000"},
		{style: llm.OpenAIChat, first: `the valid range of max_tokens is [1, 8192]`, path: "max_tokens", want: "8192"},
		{
			style: llm.OpenAIChat,
			first: `maximum context length is 9000 tokens (1000 in the messages, 32000 in the completion)`,
			path:  "max_tokens",
			want:  "8000",
		},
		{
			style: llm.OpenAIChat,
			first: `missing a thought_signature`,
			path:  "messages.2.tool_calls.0.extra_content.google.thought_signature",
			want:  "skip_thought_signature_validator",
		},
		{
			style: llm.OpenAIChat,
			host:  "api.moonshot.ai",
			path:  "[thinking,reasoning_effort,temperature,max_tokens,messages.#.reasoning_content]",
			want:  `[{"type":"enabled"},32000,["hm",""]]`,
		},
		{
			style: llm.OpenAIChat,
			host:  "api.moonshot.ai",
			first: "reasoning_content is missing",
			path:  "messages.#.reasoning_content",
			want:  `["hm","(none)"]`,
		},
		{
			style: llm.OpenAIChat,
			host:  "api.mistral.ai",
			path:  "messages.#.role",
			want:  `["system","user","assistant","tool","tool","assistant","user","assistant","tool","assistant","user"]`,
		},
		{style: llm.OpenAIChat, host: "api.groq.com", path: "[store,prompt_cache_key,messages.0.role]", want: `["system"]`},
		{
			style: llm.OpenAIChat,
			host:  "openrouter.ai",
			path:  "[reasoning.effort,reasoning_effort,messages.0.content]",
			want:  `["xhigh","Be brief."]`,
		},
		{style: llm.OpenAIChat, model: "Qwen3", path: "chat_template_kwargs.enable_thinking", want: "true"},
		{
			style: llm.OpenAIChat,
			first: "property 'reasoning_effort' is unsupported",
			path:  "[reasoning_effort,stream]",
			want:  "[true]",
		},
		{
			style: llm.OpenAIChat,
			first: "Unexpected role 'user' after role 'tool'",
			path:  "messages.5.role",
			want:  "assistant",
		},
		{
			style: llm.OpenAIChat,
			first: "Tool call id was same but must be a-z, A-Z, 0-9, with a length of 9.",
			path:  `messages.#(tool_call_id%"?????????")#|#`,
			want:  "3",
		},
		{
			style: llm.OpenAIChat,
			first: "'max_tokens' is too large: 32000. This model's maximum context length is 9000 tokens and your request has 2000 input tokens",
			path:  "max_tokens",
			want:  "7000",
		},
		{
			style: llm.OpenAIResponses,
			path:  "[include,reasoning.summary,prompt_cache_key]",
			want:  `[["reasoning.encrypted_content"],"auto","key"]`,
		},
		{
			style: llm.OpenAIResponses,
			first: "must be verified to generate reasoning summaries",
			path:  "reasoning",
			want:  `{"effort":"xhigh"}`,
		},
		{
			style: llm.OpenAIResponses,
			path:  "[store,tools.0.strict,input.4.output.1.type]",
			want:  `[false,false,"input_image"]`,
		},
		{
			style: llm.OpenAIResponses,
			first: "Output of tool call should be 'Input text'",
			path:  "[input.4.output,input.5.content.1.type]",
			want:  `["ok","input_image"]`,
		},
		{style: llm.OpenAIResponses, first: "'xhigh' is not supported", path: "reasoning.effort", want: "high"},
		{style: llm.Anthropic, path: "Anthropic-Version", want: "2023-06-01"},
		{
			style: llm.Anthropic,
			host:  "api.anthropic.com",
			model: "claude-opus-5-5",
			path:  "[tools.0.eager_input_streaming,thinking.display]",
			want:  `[true,"summarized"]`,
		},
		{style: llm.Anthropic, model: "claude-haiku-4-5", path: "[thinking.type,output_config]", want: `["enabled"]`},
		{
			style: llm.Anthropic,
			model: "claude-next",
			first: "adaptive thinking is not supported on this model",
			path:  "[thinking.type,output_config]",
			want:  `["enabled"]`,
		},
		{style: llm.Anthropic, first: "unknown field cache_control", path: "@dig:cache_control|#", want: "0"},
		{style: llm.Anthropic, path: "X-Api-Key", want: "k"},
		{style: llm.Anthropic, path: "@dig:cache_control|#", want: "3"},
		{style: llm.Anthropic, model: "claude-sonnet-4-20250514", path: "thinking.budget_tokens", want: "24000"},
		{
			style: llm.Anthropic,
			model: "claude-opus-4-6",
			path:  "[thinking.type,output_config.effort]",
			want:  `["adaptive","max"]`,
		},
		{
			style: llm.Anthropic,
			first: `"thinking.type.enabled" is not supported for this model`,
			path:  "thinking.type",
			want:  "adaptive",
		},
		{
			style: llm.Anthropic,
			first: `max_tokens: 32000 > 4096, which is the maximum allowed`,
			path:  "[max_tokens,thinking.budget_tokens]",
			want:  "[4096,3072]",
		},
	} {
		var got string
		reject := c.first != ""
		e := endpoint(c.host, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got = cmp.Or(r.Header.Get(c.path), gjson.GetBytes(body, c.path).String())
			if reject {
				reject = false
				serving(400, c.first)(w, r)
				return
			}
			serving(200, emptyReply)(w, r)
		})
		e.Model, e.ExtraBody, e.Key = c.model, []byte(c.extra), func() (string, error) { return "k", nil }
		mustStream(t, styles[c.style](e),
			llm.Request{Messages: awkward(), Tools: tools(), Think: chat.ThinkMax, CacheKey: "key", MaxOutput: 32000})
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestFieldLimits(t *testing.T) {
	t.Parallel()
	req := llm.Request{Messages: opening(), MaxOutput: 1, CacheKey: strings.Repeat("k", 65)}
	for style := range styles {
		body := sent(t, style, "api.openai.com", "m", req)
		if body.Get("tools").Exists() || len(body.Get("prompt_cache_key").Str) > 64 ||
			style == llm.OpenAIResponses && body.Get("max_output_tokens").Int() != 16 {
			t.Errorf("%s: got %s", style, body)
		}
	}
}

// BenchmarkRound is a request whose history was sent before, up to the transport.
func BenchmarkRound(b *testing.B) {
	for style, newClient := range styles {
		for _, n := range []int{10, 1000} {
			b.Run(fmt.Sprintf("%s/%d", style, n), func(b *testing.B) {
				req := llm.Request{Messages: opening(), Tools: tools()}
				for i := 0; len(req.Messages) < n; i++ {
					call := chat.NewCall(fmt.Sprint("c", i), "ls", "{}")
					req.Messages = append(req.Messages, &chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}},
						result(call, strings.Repeat("a line of text\n", 200)))
				}
				c := newClient(endpoint("", serving(200, emptyReply)))
				mustStream(b, c, req)
				b.ReportAllocs()
				for b.Loop() {
					mustStream(b, c, req)
				}
			})
		}
	}
}
