package llmtest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func start(t *testing.T, script Script, opts Options) *Server {
	t.Helper()
	s, err := Start(script, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// request is a body with the given messages, and any members that follow them.
type request struct {
	style            Style
	messages, extras string
}

func (r request) build(ctx context.Context, s *Server) *http.Request {
	path, head := "/v1/chat/completions", `"messages"`
	switch r.style {
	case Responses:
		path, head = "/v1/responses", `"input"`
	case Anthropic:
		path, head = "/v1/messages", `"max_tokens":2000,"messages"`
	}
	body := fmt.Sprintf(`{"model":"m","stream":true,%s:[%s]%s}`, head, r.messages, r.extras)
	out, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, strings.NewReader(body))
	out.Header.Set("Anthropic-Version", "2023-06-01")
	out.Header.Set("X-Api-Key", "dummy")
	return out
}

func (r request) send(t *testing.T, s *Server) (status int, body string) {
	t.Helper()
	status, body, err := do(r.build(t.Context(), s))
	if err != nil {
		t.Fatal(err)
	}
	return status, body
}

func do(r *http.Request) (status int, body string, err error) {
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

// gather joins what a path finds in the events of a stream, which must all be JSON.
func gather(t *testing.T, stream, path string) string {
	t.Helper()
	var all strings.Builder
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok && data != "[DONE]\n" {
			if !gjson.Valid(data) {
				t.Errorf("an event is not JSON: %s", data)
			}
			all.WriteString(gjson.Get("["+data+"]", path).String())
		}
	}
	return all.String()
}

func TestStreams(t *testing.T) {
	const reasoning, text, arguments = "Hm, \"so\" 100%d.", "It is\n日本 %s.", `{"path":"é%.txt"}`
	reply := Call("read", arguments).Saying(text).Thinking(reasoning)
	for _, test := range []struct {
		style                            Style
		reasoning, text, arguments, stop string // paths
		whole, cutOff                    string
	}{
		{
			Chat, "0.choices.0.delta.reasoning_content", "0.choices.0.delta.content",
			"0.choices.0.delta.tool_calls.0.function.arguments",
			"0.choices.0.finish_reason", "tool_calls", "length",
		},
		{
			Responses, `#(type%"*summary_text.delta").delta`, `#(type%"*output_text.delta").delta`,
			`#(type%"*arguments.delta").delta`,
			`#(response.usage.output_tokens>0).response.status`, "completed", "incomplete",
		},
		{
			Anthropic, "0.delta.thinking", "0.delta.text", "0.delta.partial_json", "0.delta.stop_reason",
			"tool_use", "max_tokens",
		},
	} {
		t.Run(string(test.style), func(t *testing.T) {
			s := start(t, Sequence(reply, reply.CutOff(), reply.Drop(), reply.Hang()), Options{})
			hello := request{test.style, user, ""}
			want := func(stream, arguments, stop string) {
				t.Helper()
				got := []string{
					gather(t, stream, test.reasoning), gather(t, stream, test.text),
					gather(t, stream, test.arguments), gather(t, stream, test.stop),
				}
				want := []string{reasoning, text, arguments, stop}
				if !slices.Equal(got, want) {
					t.Errorf("got %q, want %q, from\n%s", got, want, stream)
				}
			}
			_, stream := hello.send(t, s)
			want(stream, arguments, test.whole)
			_, stream = hello.send(t, s)
			want(stream, `{"path":"`, test.cutOff)
			_, stream, err := do(hello.build(t.Context(), s))
			want(stream, `{"path":"`, "")
			if err == nil {
				t.Error("a dropped stream ended cleanly")
			}

			ctx, leave := context.WithCancel(t.Context())
			go func() { <-s.Hung(); leave() }()
			if _, _, err := do(hello.build(ctx, s)); err == nil || ctx.Err() == nil {
				t.Errorf("a hung stream ended by itself: %v", err)
			}
		})
	}
}

func TestScriptedFailureIsNoViolation(t *testing.T) {
	for _, style := range Styles() {
		s := start(t, Sequence(Fail(429, "slow down")), Options{})
		status, body := request{style, user, ""}.send(t, s)
		if status != 429 || gjson.Get(body, "error.message").Str != "slow down" || len(s.Violations()) > 0 {
			t.Errorf("%s: got %d %s, with violations %q", style, status, body, s.Violations())
		}
		status, _ = (request{style, user, ""}).send(t, s)
		if status != 400 || len(s.Violations()) != 1 {
			t.Errorf("%s: a request past the script's end got %d, with violations %q", style, status, s.Violations())
		}
	}
}

func TestDiscontinuities(t *testing.T) {
	const (
		system = `{"role":"system","content":"Be brief."},`
		more   = `,` + assistant + `,{"role":"user","content":"more"}`
		tools  = `,"tools":[{"function":{"name":"ls","parameters":{}}}]`
	)
	for name, test := range map[string]struct {
		next request
		want string
	}{
		"extended":             {request{Chat, system + user + more + more, ""}, ""},
		"tried again":          {request{Chat, system + user + more, ""}, ""},
		"last message grew":    {request{Chat, system + user + strings.Replace(more, "more", "more yet", 1), ""}, ""},
		"another conversation": {request{Chat, `{"role":"user","content":"other"}`, ""}, ""},
		"another style":        {request{Anthropic, user + more, ""}, ""},
		"system changed":       {request{Chat, user + more + more, ""}, "the system message changed"},
		"tools changed":        {request{Chat, system + user + more + more, tools}, "the tools changed"},
		"message changed": {
			request{Chat, system + user + strings.Replace(more, "ok", "no", 1) + more, ""}, "message 1 (assistant) changed",
		},
		"messages dropped": {request{Chat, system + user + "," + assistant, ""}, "3 messages became 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Always(Say("ok")), Options{})
			request{Chat, system + user, ""}.send(t, s)
			_, stream := (request{Chat, system + user + more, ""}).send(t, s)
			if gather(t, stream, "0.usage.prompt_tokens_details.cached_tokens") == "0" {
				t.Error("a request that extends another had no cached tokens")
			}
			test.next.send(t, s)
			got := strings.Join(s.Discontinuities(), "\n")
			if !strings.Contains(got, test.want) || test.want == "" && got != "" || len(s.Requests()) != 3 {
				t.Errorf("got %q after %d requests, want %q", got, len(s.Requests()), test.want)
			}
		})
	}
}
