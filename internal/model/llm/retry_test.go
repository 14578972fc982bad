package llm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// These tests run on synctest's clock, so the waits take no time.
func TestRetrySchedule(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status              int
		body, header, value string
		tries               int
		least, most         time.Duration
	}{
		{500, "", "X", "", 10, 270 * time.Second, 412 * time.Second},
		{429, "", "Retry-After", "3", 10, 252 * time.Second, 372 * time.Second},
		{503, "", "Retry-After-Ms", "250", 10, 241 * time.Second, 361 * time.Second},
		{429, "", "Retry-After", "Sat, 01 Jan 2000 05:00:00 GMT", 1, 0, 0},
		{503, "Loading model", "X", "", 61, 2 * time.Minute, 2 * time.Minute},
		{500, "", "X-Should-Retry", "false", 1, 0, 0},
		{400, "", "X-Should-Retry", "true", 10, 270 * time.Second, 412 * time.Second},
		{429, "try again in 2m", "X", "", 10, 18 * time.Minute, 18 * time.Minute},
		{429, "try again in 2h3m", "X", "", 1, 0, 0},
		{402, "", "X", "", 1, 0, 0},
		{400, "", "X", "", 1, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := llm.Retrying(styles[llm.OpenAIChat](endpoint("", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set(c.header, c.value)
				serving(c.status, c.body)(w, r)
			})), new(llm.Cooldown))
			start, shown := time.Now(), 0
			reply, err := client.Stream(t.Context(), llm.Request{Messages: opening()}, func(chat.Happening) { shown++ })
			took := time.Since(start)
			if err == nil || reply.Attempts != c.tries || shown != c.tries-1 || took < c.least || took > c.most {
				t.Errorf("%+v: %d tries, %d shown, in %v: %v", c, reply.Attempts, shown, took, err)
			}
		})
	}
}

func TestCooldownIsSharedAndCancelEndsAWait(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared llm.Cooldown
		throttled := llm.Retrying(styles[llm.OpenAIChat](endpoint("", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "20")
			w.WriteHeader(http.StatusTooManyRequests)
		})), &shared)
		ctx, cancel := context.WithCancel(t.Context())
		start, req := time.Now(), llm.Request{Messages: opening()}
		_, err := throttled.Stream(ctx, req, func(chat.Happening) { cancel() })
		if !errors.Is(err, context.Canceled) || time.Since(start) > 0 {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		mustStream(t, llm.Retrying(styles[llm.OpenAIChat](endpoint("", serving(200, emptyReply))), &shared), req)
		took := time.Since(start)
		if took != 20*time.Second {
			t.Errorf("the other agent waited %v", took)
		}
	})
}

func TestSilenceTimesOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		e := endpoint("", nil)
		e.HTTP.Transport = transport(func(r *http.Request) (*http.Response, error) {
			body, w := io.Pipe()
			go func() {
				_, _ = io.WriteString(w, events(deltas("", `"content":"so far"`)))
				<-r.Context().Done()
				w.CloseWithError(r.Context().Err())
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})
		reply, err := styles[llm.OpenAIChat](e).Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
		if llm.FaultOf(err) != llm.Passing || reply.Message.Content != "so far" {
			t.Errorf("got %+v, %v", reply.Message, err)
		}
	})
}
