package provider

import (
	"context"
	"net/http"
	"runtime"
	"testing"

	"cell/internal/model/llm"
	"cell/internal/sys/crash"
)

// panickingTransport reports whether its request was cancelled, and then panics.
type panickingTransport struct{ cancelled chan<- error }

func (p panickingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	p.cancelled <- r.Context().Err()
	panic("fault")
}

func TestAnInquiryOutlivesItsTurnAndCleansUpOnAPanic(t *testing.T) {
	t.Parallel()
	cancelled, cleaned := make(chan error, 1), make(chan struct{})
	ctx, cancel := context.WithCancel(crash.Before(t.Context(), func() {
		close(cleaned)
		runtime.Goexit() // so that the panic does not go on to end the tests
	}))
	cancel()
	l := link{
		service:  &service{models: map[string]*knowledge{}},
		endpoint: llm.Endpoint{Base: "http://127.0.0.1", HTTP: &http.Client{Transport: panickingTransport{cancelled}}},
	}
	l.learn(ctx, "model", beforeReply)
	if err := <-cancelled; err != nil {
		t.Errorf("the inquiry ended with its turn: %v", err)
	}
	<-cleaned
}
