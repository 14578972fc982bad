package llmtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

// encoder writes one reply in one style. A block stays open until the next one
// starts or the reply ends, so a stream that is cut stops inside it.
type encoder interface {
	begin()
	reasoning(text, signature string)
	text(text string)
	call(c ToolCall)
	end(atLimit bool)
}

// stream is a response of server-sent events, and what its encoder must know.
type stream struct {
	ctx     context.Context
	w       http.ResponseWriter
	pace    time.Duration
	batched bool // events are not flushed one by one

	request *Request
	output  int // tokens
	newID   func(prefix string) string
}

func (s *Server) respond(ctx context.Context, w http.ResponseWriter, format wire, r *Request, reply Reply) {
	sleep(ctx, reply.delay)
	maps.Copy(w.Header(), reply.Header)
	if reply.Status != 0 {
		writeError(w, format, reply)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := &stream{
		ctx: ctx, w: w, pace: reply.pace, batched: s.opts.Fast && reply.pace == 0,
		request: r, output: reply.tokens(), newID: s.newID,
	}
	enc := format.encoder(out)
	s.encode(enc, r, reply)
	switch reply.cut {
	case uncut, cutByLimit:
		enc.end(reply.cut == cutByLimit)
	case cutByDrop:
		out.flush()
		panic(http.ErrAbortHandler)
	case cutByHang:
		out.flush()
		select {
		case s.hung <- struct{}{}:
		case <-ctx.Done():
		}
		<-ctx.Done()
	}
}

// encode writes a reply, except for the events that end it.
func (s *Server) encode(enc encoder, r *Request, reply Reply) {
	enc.begin()
	if reply.Reasoning != "" {
		enc.reasoning(reply.Reasoning, s.sign(r, len(r.Messages), reply.Reasoning))
	}
	if reply.Text != "" {
		enc.text(reply.Text)
	}
	calls := reply.withIDs(func() string { return s.newID("call") })
	for i, c := range calls {
		if reply.cut != uncut && i == len(calls)-1 {
			c.Arguments = halves(c.Arguments)[0]
		}
		enc.call(c)
	}
}

// newID includes the port, so that ids stay unique in a conversation that moves between servers.
func (s *Server) newID(prefix string) string {
	return fmt.Sprintf("%s_%d_%d", prefix, s.port, s.serial.Add(1))
}

func writeError(w http.ResponseWriter, format wire, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	if reply.Body == "" {
		reply.Body = format.errorBody(reply.Status, reply.Code, reply.Text)
	}
	fmt.Fprint(w, reply.Body)
}

// data sends an event with no name.
func (s *stream) data(format string, args ...any) {
	fmt.Fprintf(s.w, "data: "+format+"\n\n", args...)
	if !s.batched {
		s.flush()
	}
	sleep(s.ctx, s.pace)
}

// event sends a named event: an object with that type, and the given members.
func (s *stream) event(name, members string, args ...any) {
	_, _ = io.WriteString(s.w, "event: "+name+"\n") // a client that left shows in ctx
	if members != "" {
		members = "," + members
	}
	s.data(`{"type":"`+name+`"`+members+"}", args...)
}

func (s *stream) flush() { s.w.(http.Flusher).Flush() }

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}

// words cuts text into the deltas that it streams as.
func words(text string) iter.Seq[string] { return strings.SplitAfterSeq(text, " ") }

// halves cuts text in two, between characters.
func halves(text string) [2]string {
	at := len(text) / 2
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return [2]string{text[:at], text[at:]}
}

// quote returns text as a JSON string.
func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
