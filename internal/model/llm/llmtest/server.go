// Package llmtest is a scripted model server on loopback that speaks all three
// wire styles. Tests, the self-test and the benchmarks run cell against it.
//
// A [Script] sees each [Request] in a style-neutral form and returns a [Reply]:
//
//	server, err := llmtest.Start(llmtest.Sequence(
//		llmtest.Call("read", `{"path":"a.txt"}`).Thinking("Look first."),
//		llmtest.Say("It is empty."),
//	), llmtest.Options{})
//
// The server is as fussy as the strictest real one. What they would reject gets
// a 400 and is kept in [Server.Violations]; a request that would miss their
// prompt cache is kept in [Server.Discontinuities].
//
// It shares no code with the clients, so that a mistake cannot cancel itself
// out, and it is linked into the product, so it must not import testing.
package llmtest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Model is the name of the only model, unless [Options.Models] names others.
const Model = "scripted"

// Options make the server act like a particular service. A client cannot know
// these beforehand, so a request that they refuse is not a violation.
type Options struct {
	// Window is the context window, with four bytes of request to a token. The
	// model list gives it, and a longer request gets the style's overflow error.
	// Zero means no limit.
	Window int
	// Key, if set, must come with every request.
	Key string
	// Models are the names in the model list. A request may name any model.
	Models []string

	NeedsReasoningContent   bool // Chat: on every message with calls, as DeepSeek and Kimi do
	RejectsReasoningContent bool // Chat: as Groq does
	NeedsAlternation        bool // Chat: no user message after a user message or a result, as Mistral does
	RejectsImages           bool

	// Fast is for benchmarks: bodies are neither parsed, checked nor kept, and a
	// script sees only a request's Style, Header and Tokens.
	Fast bool
}

// Server is a running model server.
type Server struct {
	// URL is its root, such as http://127.0.0.1:4711.
	URL string

	opts   Options
	http   *http.Server
	port   int
	serial atomic.Int64 // numbers the ids that the server makes
	hung   chan struct{}

	mu         sync.Mutex
	script     Script
	requests   []*Request
	rejected   []*Request
	violations []string
	history    history
}

// Start serves the script on a free port, until [Server.Close].
func Start(script Script, opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model server: %w", err)
	}
	if len(opts.Models) == 0 {
		opts.Models = []string{Model}
	}
	s := &Server{
		URL:    "http://" + listener.Addr().String(),
		opts:   opts,
		port:   listener.Addr().(*net.TCPAddr).Port,
		hung:   make(chan struct{}, 1024),
		script: script,
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", s.listModels)
	mux.Handle("POST /v1/chat/completions", s.endpoint(Chat, chatWire{}))
	mux.Handle("POST /v1/responses", s.endpoint(Responses, responsesWire{}))
	mux.Handle("POST /v1/messages", s.endpoint(Anthropic, anthropicWire{}))
	s.http = &http.Server{Handler: mux}
	go s.http.Serve(listener) //nolint:errcheck // it returns only when closed
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { s.http.Close() }

// Base is the base URL that a provider of this style is given.
func (s *Server) Base(style Style) string {
	if style == Anthropic {
		return s.URL
	}
	return s.URL + "/v1"
}

// SetScript replaces the script for the requests that follow.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns the requests that reached the script, oldest first.
func (s *Server) Requests() []*Request { return snapshot(s, &s.requests) }

// Rejected returns the requests that were refused before they reached the script.
func (s *Server) Rejected() []*Request { return snapshot(s, &s.rejected) }

// Violations describes each request that a strict server would have rejected,
// and each that the script had no reply for.
func (s *Server) Violations() []string { return snapshot(s, &s.violations) }

// Discontinuities describes each request that did not extend the latest one of
// its conversation. A change of style or model is not counted.
func (s *Server) Discontinuities() []string { return snapshot(s, &s.history.discontinuities) }

// Hung gives a value each time a [Reply.Hang] has sent all that it will.
func (s *Server) Hung() <-chan struct{} { return s.hung }

func snapshot[T any](s *Server, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}

// wire is what differs between the styles.
type wire interface {
	// parse fills in r from its body, and rejects what only this style forbids.
	parse(r *Request) error
	encoder(out *stream) encoder
	errorBody(status int, code, message string) string
	overflow(tokens, window int) string
}

func (s *Server) endpoint(style Style, format wire) http.HandlerFunc {
	return func(w http.ResponseWriter, in *http.Request) {
		r := &Request{Style: style, Header: in.Header}
		if err := s.readBody(r, in.Body); err != nil {
			return // the client left
		}
		reply, ok := s.admit(r, format)
		if ok {
			reply = s.consult(r)
		}
		s.respond(in.Context(), w, format, r, reply)
	}
}

func (s *Server) readBody(r *Request, body io.Reader) (err error) {
	if s.opts.Fast {
		n, err := io.Copy(io.Discard, body)
		r.Tokens = int(n / bytesPerToken)
		return err
	}
	r.Body, err = io.ReadAll(body)
	return err
}

// admit parses and checks a request. If it may not pass, the reply refuses it.
func (s *Server) admit(r *Request, format wire) (refusal Reply, ok bool) {
	if s.opts.Fast {
		return Reply{}, true
	}
	err := format.parse(r)
	if err == nil {
		err = s.check(r)
	}
	r.countTokens()
	if err != nil {
		refusal = s.violation(r, err.Error())
	} else {
		refusal = s.opts.refuse(r, format)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal.Status != 0 {
		s.rejected = append(s.rejected, r)
		return refusal, false
	}
	s.requests = append(s.requests, r)
	s.history.add(r)
	return Reply{}, true
}

// consult asks the script, and turns its failure into a violation.
func (s *Server) consult(r *Request) (reply Reply) {
	defer func() {
		if p := recover(); p != nil {
			reply = s.violation(r, fmt.Sprint("the script has no reply: ", p))
		}
	}()
	s.mu.Lock()
	script := s.script
	s.mu.Unlock()
	reply = script(r)
	if !s.opts.Fast {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.history.answered(r, reply)
	}
	return reply
}

func (s *Server) violation(r *Request, what string) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, fmt.Sprintf("%s: %s (last message: %.200q)", r.Style, what, r.Last().Text))
	return Fail(http.StatusBadRequest, what)
}

// listModels answers in a shape that is both OpenAI's and Anthropic's.
func (s *Server) listModels(w http.ResponseWriter, in *http.Request) {
	if !s.opts.authorized(in.Header) {
		writeError(w, chatWire{}, wrongKey())
		return
	}
	window := ""
	if s.opts.Window > 0 {
		window = fmt.Sprintf(`,"context_length":%d,"max_input_tokens":%[1]d`, s.opts.Window)
	}
	var models []string
	for _, name := range s.opts.Models {
		models = append(models, fmt.Sprintf(`{"id":%s,"object":"model","type":"model"%s}`, quote(name), window))
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"object":"list","data":[%s],"has_more":false}`, strings.Join(models, ","))
}
