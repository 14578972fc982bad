// Package tinyllama runs llama.cpp's llama-server for a test, with a model whose
// weights are set by hand. The server's request checks, chat template, call
// parser, streams, prompt cache and errors are real. The model has three replies:
//
//   - with no tools on offer, [Greeting];
//   - with tools, a call of read on [File];
//   - after a result, [Done].
//
// A byte is a token. A prompt of 8 KB takes about a second, and one of 30 KB twelve.
package tinyllama

import (
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// The model's name, and what it can say.
const (
	Model    = "tiny"
	Greeting = "Hello from a tiny model."
	File     = "hello.txt"
	Done     = "I have read the file."
)

// Server is a running llama-server. It has one slot, which keeps the window and
// the cache predictable, so a test should not share it.
type Server struct {
	URL string // its root, such as http://127.0.0.1:4711
}

// Start serves the model until the test ends, with a context window of that many
// tokens. Without llama-server, the test is [celltest.Unavailable].
func Start(t testing.TB, window int) *Server {
	t.Helper()
	program := celltest.Need(t, "llama-server")
	w := celltest.New(t, nil, celltest.NoConfig())
	p := w.Launch(w.Program(program,
		"--model", w.Write("tiny.gguf", string(modelFile())), "--alias", Model, "--jinja", "--offline",
		"--host", "127.0.0.1", "--port", "0", "--ctx-size", strconv.Itoa(window),
		"--parallel", "1", "--cache-ram", "0", "--threads", "1",
		// Plain float32 attention is the fastest for this model.
		"--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32",
	))
	// Port 0 lets the server choose, where a port chosen here could be taken first.
	listening := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\s`)
	s := new(Server)
	p.WaitFor("llama-server to load its model", func() bool {
		if found := listening.FindStringSubmatch(p.Stderr()); found != nil {
			s.URL = found[1]
		}
		return s.URL != "" && s.healthy()
	})
	return s
}

func (s *Server) healthy() bool {
	response, err := http.Get(s.URL + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Serve points a world's provider at this server, in the world's style.
func (s *Server) Serve(w *celltest.World) {
	base := s.URL + "/v1"
	if w.Style == llmtest.Anthropic {
		base = s.URL
	}
	w.SetProvider("base", base)
	w.Set("current_model", Model)
}
