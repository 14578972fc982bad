package llm_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// repeating is a server that sends piece every gap, count times, and then ends the reply.
func repeating(piece string, gap time.Duration, count int) llm.Endpoint {
	e := endpoint("", nil)
	e.HTTP.Transport = transport(func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			for range count {
				select {
				case <-r.Context().Done():
					w.CloseWithError(r.Context().Err())
					return
				case <-time.After(gap):
					_, _ = io.WriteString(w, piece)
				}
			}
			_, _ = io.WriteString(w, emptyReply)
			w.Close()
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	})
	return e
}

func TestAStallIsToldAndPingsDoNotExtendIt(t *testing.T) {
	t.Parallel()
	noHeaders := endpoint("", nil)
	noHeaders.HTTP.Transport = transport(func(r *http.Request) (*http.Response, error) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	})
	ping := func(piece string) llm.Endpoint { return repeating(piece, 7*time.Second, 1000) }
	for i, c := range []struct {
		style  llm.Style
		server llm.Endpoint
	}{
		{llm.OpenAIChat, noHeaders},
		{llm.OpenAIChat, ping(": busy\n\n")},
		{llm.OpenAIChat, ping(events(`{"choices":[{"delta":{"content":""}}]}`))},
		{llm.OpenAIResponses, ping(events(`{"type":"keepalive"}`))},
		{llm.Anthropic, ping(events(`{"type":"ping"}`))},
	} {
		synctest.Test(t, func(t *testing.T) {
			var told []time.Duration
			start := time.Now()
			_, err := styles[c.style](c.server).Stream(t.Context(), llm.Request{Messages: opening()}, func(chat.Happening) {
				told = append(told, time.Since(start))
			})
			want := []time.Duration{15 * time.Second, time.Minute, 4 * time.Minute}
			if !slices.Equal(told, want) || time.Since(start) != 10*time.Minute || llm.FaultOf(err) != llm.Passing {
				t.Errorf("case %d: told at %v, and ended at %v: %v", i, told, time.Since(start), err)
			}
		})
	}
}

func TestASlowReplyIsNoStall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		style llm.Style
		event string
	}{
		{llm.OpenAIChat, `{"choices":[{"delta":{"content":"a"}}]}`},
		{llm.OpenAIChat, `{"choices":[{"delta":{"reasoning":"a"}}]}`},
		{llm.OpenAIChat, `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"a"}}]}}]}`},
		{llm.OpenAIResponses, `{"type":"response.function_call_arguments.delta","delta":"a"}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := repeating(events(c.event), 10*time.Second, 20)
			e.Timeout = 30 * time.Second
			_, err := styles[c.style](e).Stream(t.Context(), llm.Request{Messages: opening()}, func(h chat.Happening) {
				if info, ok := h.(chat.Info); ok {
					t.Errorf("%s: %s", c.event, info.Text)
				}
			})
			if err != nil {
				t.Errorf("%s: %v", c.event, err)
			}
		})
	}
}

func TestAStallGetsTwoTries(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		e := repeating(": busy\n\n", time.Second, 1000)
		e.Timeout = 5 * time.Second
		client := llm.Retrying(styles[llm.OpenAIChat](e), nil)
		reply, err := client.Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
		if reply.Attempts != 2 || !llm.Unavailable(err) || !strings.Contains(err.Error(), "request_timeout") {
			t.Errorf("%d tries: %v", reply.Attempts, err)
		}
	})
}

func TestARunawayIsStoppedEarly(t *testing.T) {
	t.Parallel()
	piece := strings.Repeat("x", 16<<10)
	for _, c := range []struct {
		style            llm.Style
		event            string
		maxOutput, bound int
	}{
		{llm.OpenAIChat, `{"choices":[{"delta":{"content":"%s"}}]}`, 32768, 512 << 10},
		{llm.OpenAIChat, `{"choices":[{"delta":{"content":"%s"}}]}`, 0, 2 << 20},
		{llm.OpenAIChat, `{"choices":[{"delta":{"reasoning":"%s"}}]}`, 1024, 2 << 20},
		{llm.OpenAIChat, `{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"%s"}}]}}]}`, 1024, 256 << 10},
		{llm.OpenAIResponses, `{"type":"response.function_call_arguments.delta","delta":"%s"}`, 1024, 256 << 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := repeating(events(fmt.Sprintf(c.event, piece)), time.Second, 2048)
			start, shown := time.Now(), 0
			req := llm.Request{Messages: opening(), MaxOutput: c.maxOutput}
			reply, err := styles[c.style](e).Stream(t.Context(), req, func(chat.Happening) { shown += len(piece) })
			read := int(time.Since(start).Seconds()) * len(piece)
			m := reply.Message
			if !strings.Contains(fmt.Sprint(err), "ran on") || llm.Unavailable(err) || shown > c.bound ||
				read <= c.bound || read > c.bound+300<<10 || len(m.Content) > 9<<10 || len(m.Reasoning)+len(m.Calls) > 0 {
				t.Errorf("%+v: read %d, showed %d, kept %d: %v", c, read, shown, len(m.Content), err)
			}
		})
	}
}

func TestAWaitNamedInTheBody(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]time.Duration{
		"Please try again in 1m2.5s.":                     62500 * time.Millisecond,
		"Please try again in 820ms. Visit":                820 * time.Millisecond,
		"Please retry after 20 seconds.":                  20 * time.Second,
		"Try again in 1 minute":                           time.Minute,
		`{"error":{"details":[{"retryDelay": "41s"}]}}`:   41 * time.Second,
		`{"error":{"raw":"{\"retryDelay\": \"7s\"}"}}`:    7 * time.Second,
		"try again in 3 months":                           0,
		"try again in 99999999999999999999999999 seconds": 0,
	} {
		e, _ := errors.AsType[*llm.Error](llm.StreamError(body))
		if e.RetryAfter != want {
			t.Errorf("%s: got %v, want %v", body, e.RetryAfter, want)
		}
	}
}
