package llm_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/llm/anthropic"
	"cell/internal/model/llm/openaichat"
	"cell/internal/model/llm/responses"
)

type maker = func(llm.Endpoint) llm.Client

var styles = map[llm.Style]maker{
	llm.OpenAIChat:      openaichat.New,
	llm.OpenAIResponses: responses.New,
	llm.Anthropic:       anthropic.New,
}

// inMemory serves every host from a handler, so no request leaves the process.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), nil
}

func endpoint(host string, h inMemory) llm.Endpoint {
	return llm.Endpoint{
		Provider: "p", Model: "m", Base: "https://" + cmp.Or(host, "model.test"), HTTP: &http.Client{Transport: h},
	}
}

func serving(status int, body string) inMemory {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// events makes a stream with an event for each line.
func events(lines string) string {
	return "data: " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n\ndata: ") + "\n\n"
}

// emptyReply ends a stream in any style.
const emptyReply = "data: {\"type\":\"response.completed\"}\n\ndata: {\"type\":\"message_stop\"}\n\ndata: [DONE]\n\n"

func user(text string, media ...chat.Media) *chat.Message {
	return &chat.Message{Role: chat.User, Content: text, Media: media}
}

func opening() []*chat.Message {
	return []*chat.Message{{Role: chat.System, Content: "Be brief."}, user("Hello")}
}

func result(c chat.Call, text string, media ...chat.Media) *chat.Message {
	return &chat.Message{Role: chat.Tool, CallID: c.ID, Content: text, Media: media}
}

func ignore(chat.Happening) {}

func mustStream(t testing.TB, c llm.Client, req llm.Request) *chat.Message {
	t.Helper()
	reply, err := c.Stream(t.Context(), req, ignore)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Message
}
