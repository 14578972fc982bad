package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/crash"
	"cell/internal/tool"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	startLimit = 30 * time.Second
	callLimit  = 10 * time.Minute
	maxMessage = 32 << 20
	// grace is how long a server has to end by itself.
	grace = 500 * time.Millisecond
	// handshake is the last version that opens with initialize. Later ones open
	// with a probe, which older servers need not survive.
	handshake = "2025-11-25"
)

// server keeps at most one connection, and replaces it after a failure. Calls
// come one at a time; its state may be read meanwhile.
type server struct {
	Server
	name   string
	dialer dialer

	mu    sync.Mutex
	open  *connection
	fault fault
}

// fault is why a server is not running.
type fault string

const (
	noFault     fault = ""
	failed      fault = "failed"
	needsSignIn fault = "needs sign-in"
)

// connection is one run of a server.
type connection struct {
	*link
	session *sdk.ClientSession
	ended   chan struct{}
	// lasting has the values of the call that opened it, and is never cancelled.
	lasting context.Context
}

func (s *server) permit(ctx context.Context, from chat.Source) error {
	if s.Permit == nil {
		return nil
	}
	return s.Permit(ctx, from)
}

// use does some work, starting the server if need be. A failure is a result like
// any other, since its text may be the server's.
func (s *server) use(ctx context.Context, do work) tool.Result {
	result, err := s.try(ctx, do)
	if errors.Is(err, errExpired) {
		result, err = s.try(ctx, do)
		result.Text = "[the server's session had expired, and this ran in a new one]\n" + result.Text
	}
	if refusal, ok := errors.AsType[*unauthorised](err); ok {
		s.set(nil, needsSignIn)
		result = failure("the MCP server %s %v. The user can sign in with: /mcp login %[1]s", s.name, refusal)
	} else if err != nil {
		result = failure("the MCP server %s failed, and starts afresh on its next use: %v", s.name, err)
	}
	result.Untrusted = true
	return result
}

func (s *server) try(ctx context.Context, do work) (result tool.Result, err error) {
	c := s.running()
	if c == nil {
		s.close()
		c, err = s.connect(ctx)
		if err != nil {
			s.set(nil, failed)
			return result, err
		}
		s.set(c, noFault)
	}
	result, err = within(ctx, s.limit(callLimit), func(ctx context.Context) (tool.Result, error) { return do(ctx, c) })
	if err != nil && ctx.Err() == nil { // a cancelled call leaves the server its state
		s.set(nil, failed)
		err = c.explain(err, c.close())
	}
	return result, err
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	c, err := s.start(ctx, handshake)
	if answered(err) != nil {
		return s.start(ctx, "") // it may know only the newest version
	}
	return c, err
}

func (s *server) start(ctx context.Context, version string) (*connection, error) {
	l, err := s.dialer.dial(ctx, s.MCPServer)
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "cell", Version: "1"},
		&sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	client.AddSendingMiddleware(l.noteVersion)
	session, err := within(ctx, s.limit(startLimit), func(ctx context.Context) (*sdk.ClientSession, error) {
		return client.Connect(ctx, &tap{transport: l.transport}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	})
	if err != nil {
		return nil, l.explain(err, l.stop())
	}
	c := &connection{link: l, session: session, ended: make(chan struct{}), lasting: context.WithoutCancel(ctx)}
	go func() {
		defer crash.Guard(ctx)
		_ = session.Wait() // a call that it cut short reports the cause
		close(c.ended)
	}()
	return c, nil
}

func (s *server) limit(usual time.Duration) time.Duration {
	if s.Timeout > 0 {
		return time.Duration(s.Timeout) * time.Second
	}
	return usual
}

// within returns on time even if do is stuck writing to a server that does not read.
func within[T any](ctx context.Context, limit time.Duration, do func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf(`no answer within %v; its "timeout" setting can allow more`, limit))
	defer cancel()
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if p := recover(); p != nil { // in decoding what a server sent
				err = fmt.Errorf("its answer could not be read: %v", p)
			}
			done <- err
		}()
		value, err = do(ctx)
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

func (s *server) set(c *connection, why fault) (old *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, s.open, s.fault = s.open, c, why
	return old
}

func (s *server) running() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		return nil
	}
	select {
	case <-s.open.ended:
		s.fault = failed
		return nil
	default:
		return s.open
	}
}

func (s *server) state() string {
	if s.running() != nil {
		return "running"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(string(s.fault), "not started")
}

func (s *server) close() {
	c := s.set(nil, noFault)
	if c != nil {
		c.close()
	}
}

func (c *connection) close() (lastWords string) {
	_, _ = within(c.lasting, grace, func(context.Context) (any, error) { return nil, c.session.Close() })
	return c.stop()
}
