package llm_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// rejecting answers with each message in turn, and then with an empty reply. It keeps the last body.
func rejecting(last *gjson.Result, messages ...string) inMemory {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		*last = gjson.ParseBytes(body)
		if len(messages) == 0 {
			serving(200, emptyReply)(w, r)
			return
		}
		serving(400, fmt.Sprintf(`{"error":{"message":%q}}`, messages[0]))(w, r)
		messages = messages[1:]
	}
}

func TestCacheMarks(t *testing.T) {
	t.Parallel()
	const (
		short     = `[{"type":"ephemeral"},{"type":"ephemeral"}]`
		long      = `[{"type":"ephemeral","ttl":"1h"},{"type":"ephemeral","ttl":"1h"}]`
		dashScope = "dashscope-intl.aliyuncs.com"
		rejection = "cache_control.ttl: Extra inputs are not permitted"
	)
	for _, c := range []struct {
		style       llm.Style
		host, model string
		hour        bool
		rejections  []string
		want        string
	}{
		{llm.OpenAIChat, dashScope, "qwen3.6-plus", true, nil, short},
		{llm.OpenAIChat, dashScope, "glm-5", false, nil, "[]"},
		{llm.OpenAIChat, "", "qwen3", false, nil, "[]"},
		{llm.OpenAIChat, "", "bedrock/Claude-Opus-5", false, nil, short},
		{llm.OpenAIChat, "openrouter.ai", "anthropic/claude-opus-5", true, nil, long},
		{llm.OpenAIChat, "", "claude-opus-5", false, []string{rejection}, "[]"},
		{llm.Anthropic, "", "claude-opus-5", false, nil, short},
		{llm.Anthropic, "", "claude-opus-5", true, nil, long},
		{llm.Anthropic, "", "claude-opus-5", true, []string{rejection}, short},
		{llm.Anthropic, "", "claude-opus-5", true, []string{rejection, rejection}, "[]"},
	} {
		var body gjson.Result
		e := endpoint(c.host, rejecting(&body, c.rejections...))
		e.Model, e.HourCache = c.model, c.hour
		mustStream(t, styles[c.style](e), llm.Request{Messages: opening()})
		if got := body.Get("@dig:cache_control").Raw; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOnlyXAIIsToldTheConversation(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]string{"api.x.ai": "key", "api.minimax.ai": ""} {
		for style, open := range styles {
			mustStream(t, open(endpoint(host, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("X-Grok-Conv-Id"); got != want {
					t.Errorf("%s in %s got %q, want %q", host, style, got, want)
				}
				serving(200, emptyReply)(w, r)
			})), llm.Request{Messages: opening(), CacheKey: "key"})
		}
	}
}

// wholeReply is a reply in one JSON object, with some text and a call that has this id.
func wholeReply(style llm.Style, text, id string) string {
	return fmt.Sprintf(map[llm.Style]string{
		llm.OpenAIChat: `{"choices":[{"message":{"content":%q,"tool_calls":[
			{"id":%q,"function":{"name":"ls","arguments":"{\"a\":1}"}}]},"finish_reason":"tool_calls"}],
			"usage":{"prompt_tokens":9,"completion_tokens":2}}`,
		llm.OpenAIResponses: `{"status":"completed","error":null,"output":[{"type":"message","content":[{"text":%q}]},
			{"type":"function_call","call_id":%q,"name":"ls","arguments":"{\"a\":1}"}],
			"usage":{"input_tokens":9,"output_tokens":2}}`,
		llm.Anthropic: `{"content":[{"type":"text","text":%q},{"type":"tool_use","id":%q,"name":"ls","input":{"a":1}}],
			"stop_reason":"tool_use","usage":{"input_tokens":9,"output_tokens":2}}`,
	}[style], text, id)
}

func TestPlainJSONReply(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100_000)
	for style := range styles {
		whole := wholeReply(style, long, "c")
		for _, body := range []string{whole, gjson.Get(whole, "@ugly").Raw, "\n \n\n" + whole + "\r\n\r\n"} {
			if got := assemble(t, style, body); got != long+` ls{"a":1} usage=9/2/0` {
				t.Errorf("%s: got %q", style, strings.TrimLeft(got, "x"))
			}
		}
		for body, want := range map[string]string{
			whole[:len(whole)-9]: " fault=1", `{"data":[]}`: " fault=0", `{"error":{"message":"no"}}`: " fault=0",
		} {
			if got := assemble(t, style, body); got != want {
				t.Errorf("%s, %.30s: got %.30q, want %q", style, body, got, want)
			}
		}
	}
	const bare = `{"function":{"name":"ls","arguments":""}}`
	for _, c := range []struct {
		style      llm.Style
		body, want string
	}{
		{llm.OpenAIChat, `{"choices":[{"message":{"reasoning":"r","tool_calls":[` + bare + "," + bare + `]}}]}`, "[r] ls{} ls{}"},
		{llm.OpenAIChat, `{"choices":[{"message":{"content":"a"},"finish_reason":"length"}]}`, "a stop=1"},
		{llm.OpenAIResponses, `{"status":"incomplete","output":[]}`, " stop=1"},
		{llm.OpenAIResponses, `{"status":"queued","output":[]}`, " fault=1"},
		{
			llm.Anthropic, `{"content":[{"type":"thinking","thinking":"r","signature":"s"}],"stop_reason":"max_tokens"}`,
			`[r{"type":"thinking","thinking":"r","signature":"s"}] stop=1`,
		},
	} {
		if got := assemble(t, c.style, c.body); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// twoRounds returns a conversation in which the server gave the same reply twice.
func twoRounds(t *testing.T, style llm.Style, body string) llm.Request {
	t.Helper()
	messages := opening()
	for range 2 {
		m := mustStream(t, styles[style](endpoint("", serving(200, body))), llm.Request{Messages: messages})
		messages = append(messages, m, result(m.Calls[0], "ok"))
	}
	return llm.Request{Messages: messages}
}

func TestOwnCallIDsGoBackUnchanged(t *testing.T) {
	t.Parallel()
	const id = "functions.read:0"
	for style, open := range styles {
		req := twoRounds(t, style, wholeReply(style, "a", id))
		var strict gjson.Result
		mustStream(t, open(endpoint("", rejecting(&strict, "tool_use ids must be unique"))), req)
		for name, c := range map[string]struct {
			body gjson.Result
			want int
		}{
			"its own server":           {sent(t, style, "", "m", req), 4},
			"another model":            {sent(t, style, "", "other", req), 0},
			"another server":           {sent(t, style, "other.test", "m", req), 0},
			"a server that rejects it": {strict, 0},
		} {
			if got := strings.Count(c.body.Raw, id); got != c.want {
				t.Errorf("%s, %s: the id was sent %d times, want %d", style, name, got, c.want)
			}
		}
	}
}

func TestThinkTags(t *testing.T) {
	t.Parallel()
	for _, tag := range []string{"think", "thinking", "thought"} {
		tagged := fmt.Sprintf("<%s>why</%[1]s>", tag)
		var letters []string
		for _, letter := range tagged + " a" {
			letters = append(letters, fmt.Sprintf(`"content":"%c"`, letter))
		}
		for _, stream := range []string{deltas("stop", letters...), deltas("stop", `"content":"why</`+tag+`>\na"`)} {
			if got := assemble(t, llm.OpenAIChat, events(stream)); got != "[why]a" {
				t.Errorf("%s: got %q", tag, got)
			}
		}
		for style, open := range styles {
			req := twoRounds(t, style, wholeReply(style, tagged+"a", "c"))
			answer := *mustStream(t, open(endpoint("", serving(200, wholeReply(style, tagged+"a", "c")))), req)
			answer.Calls = nil
			req.Messages = append(req.Messages, &answer, user("More"))
			if body := sent(t, style, "", "m", req).Raw; strings.Count(body, tagged) != 2 {
				t.Errorf("want %s in the two replies that made calls, got %s", tagged, body)
			}
			if body := sent(t, style, "", "other", req).Raw; strings.Contains(body, "why") {
				t.Errorf("another model got the reasoning: %s", body)
			}
		}
	}
}

func TestGeminiTakesAPDFAsAnImage(t *testing.T) {
	t.Parallel()
	req := llm.Request{Messages: []*chat.Message{user("", chat.Media{Type: llm.PDF, Data: []byte("abc")})}}
	got := sent(t, llm.OpenAIChat, "generativelanguage.googleapis.com", "m", req).Get("messages.0.content.0").Raw
	if got != `{"type":"image_url","image_url":{"url":"data:application/pdf;base64,YWJj"}}` {
		t.Errorf("got %s", got)
	}
}

func TestRefusalIsExplained(t *testing.T) {
	t.Parallel()
	const refusal = `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":`
	for _, c := range []struct {
		style        llm.Style
		stream, want string
	}{
		{llm.Anthropic, refusal + `{"category":"cyber","explanation":"Not this."}}}`, ": Not this."},
		{llm.Anthropic, refusal + `{"category":"cyber","explanation":null}}}`, ": cyber"},
		{llm.Anthropic, refusal + `null}}`, ""},
		{llm.OpenAIChat, deltas("content_filter"), ": " + llm.Filtered},
		{
			llm.OpenAIResponses,
			`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`, ": " + llm.Filtered,
		},
	} {
		client := styles[c.style](endpoint("", serving(200, events(c.stream))))
		reply, err := client.Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
		if got := cmp.Or(err, reply.Declined()).Error(); got != "the service declined to answer"+c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestUsageThatIsBilled(t *testing.T) {
	t.Parallel()
	frames := map[llm.Style]string{
		llm.OpenAIChat:      `{"choices":[{"finish_reason":"stop"}],"usage":{%s}}`,
		llm.OpenAIResponses: `{"type":"response.completed","response":{"usage":{%s}}}`,
		llm.Anthropic:       `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{%s}}`,
	}
	for _, c := range []struct {
		style llm.Style
		usage string
		want  chat.Usage
	}{
		{llm.OpenAIChat, `"prompt_tokens":9,"completion_tokens":2,"total_tokens":50`, chat.Usage{Input: 9, Output: 41}},
		{llm.OpenAIResponses, `"input_tokens":9,"output_tokens":2,"total_tokens":50`, chat.Usage{Input: 9, Output: 41}},
		{llm.OpenAIChat, `"cost":0.25,"cost_details":{"upstream_inference_cost":2}`, chat.Usage{Cost: 0.25}},
		{llm.OpenAIChat, `"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`, chat.Usage{Cost: 2.25}},
		{llm.OpenAIChat, `"cost":1e999`, chat.Usage{}},
		{llm.OpenAIResponses, `"cost":0.25`, chat.Usage{Cost: 0.25}},
		{llm.Anthropic, `"cost":0.25`, chat.Usage{Cost: 0.25}},
		{llm.OpenAIChat, `"prompt_tokens_details":{"cache_creation_input_tokens":5}`, chat.Usage{CacheWrite: 5, HourWrite: 5}},
		{llm.Anthropic, `"cache_creation_input_tokens":5`, chat.Usage{Input: 5, CacheWrite: 5, HourWrite: 5}},
		{
			llm.Anthropic, `"cache_creation_input_tokens":5,"cache_creation":{"ephemeral_1h_input_tokens":3}`,
			chat.Usage{Input: 5, CacheWrite: 5, HourWrite: 3},
		},
	} {
		e := endpoint("", serving(200, events(fmt.Sprintf(frames[c.style], c.usage))))
		e.Model, e.HourCache = "claude-opus-5", true
		if got := mustStream(t, styles[c.style](e), llm.Request{Messages: opening()}).Usage; got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestNetworkErrorUpstreamIsRetried(t *testing.T) {
	t.Parallel()
	stream := events(`{"choices":[{"finish_reason":"stop","native_finish_reason":"network_error"}]}`)
	if got := assemble(t, llm.OpenAIChat, stream); got != " fault=1" {
		t.Errorf("got %q", got)
	}
}
