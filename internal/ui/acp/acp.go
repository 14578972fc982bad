// Package acp is the front end for editors: the Agent Client Protocol on stdio.
// Each of the client's sessions is an [app.App] of its own, and all share one host.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/state/session"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// Options are what a server is made from.
type Options struct {
	In      io.Reader
	Out     io.Writer
	Errors  io.Writer // for messages that break the protocol
	Version string
	Host    *app.Host
	// Config gives the settings that a session starts with.
	Config func() (*config.Config, error)
	// App gives a session's options, before the client's own are added.
	App func(chat.Sink, chat.Asker) app.Options
}

type server struct {
	Options
	ctx   context.Context
	ready chan struct{} // closed once conn is set
	conn  *sdk.AgentSideConnection

	canLogIn atomic.Bool // the client can run `cell --login`

	mu       sync.Mutex
	sessions map[sdk.SessionId]*conversation // nil once the server has stopped
}

// Serve answers the client until it leaves or ctx is done, and then saves every session.
func Serve(ctx context.Context, o Options) error {
	s := &server{Options: o, ctx: ctx, ready: make(chan struct{}), sessions: map[sdk.SessionId]*conversation{}}
	s.conn = sdk.NewAgentSideConnection(s, sessionWatcher{out: o.Out, named: s.begin}, o.In)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(o.Errors, &slog.HandlerOptions{Level: slog.LevelWarn})))
	close(s.ready)
	select {
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	open := slices.Collect(maps.Values(s.sessions))
	s.sessions = nil
	s.mu.Unlock()

	var err error
	for _, c := range open {
		err = errors.Join(err, c.close())
	}
	return err
}

// begin starts the updates of a new session.
func (s *server) begin(id sdk.SessionId) {
	go func() {
		defer crash.Guard(s.ctx)
		c, err := s.find(id)
		if err == nil {
			c.begin()
		}
	}()
}

// The protocol's error codes.
const (
	authRequired  = -32000
	invalidParams = -32602
	internalError = -32603
)

// failure puts the cause where editors show it.
func failure(err error) error {
	if err == nil {
		return nil
	}
	return sdk.NewRequestError(internalError, err.Error(), nil)
}

func (s *server) Initialize(_ context.Context, r sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	methods := authMethods(r.ClientCapabilities)
	s.canLogIn.Store(len(methods) > 0)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "cell", Version: s.Version},
		AuthMethods:     methods,
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, Audio: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				Close:                 &sdk.SessionCloseCapabilities{},
				List:                  &sdk.SessionListCapabilities{},
				Resume:                &sdk.SessionResumeCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	c, err := s.open(opening{dir: r.Cwd, added: r.AdditionalDirectories, servers: r.McpServers})
	if err != nil {
		return sdk.NewSessionResponse{}, s.failureOrLogin(err)
	}
	modes, options := c.introduce()
	return sdk.NewSessionResponse{SessionId: c.id, Modes: modes, ConfigOptions: options}, nil
}

func (s *server) LoadSession(_ context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	c, err := s.open(opening{r.SessionId, r.Cwd, r.AdditionalDirectories, r.McpServers})
	if err != nil {
		return sdk.LoadSessionResponse{}, s.failureOrLogin(err)
	}
	c.replay()
	modes, options := c.introduce()
	c.begin()
	return sdk.LoadSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

func (s *server) ResumeSession(_ context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	c, err := s.open(opening{r.SessionId, r.Cwd, r.AdditionalDirectories, r.McpServers})
	if err != nil {
		return sdk.ResumeSessionResponse{}, s.failureOrLogin(err)
	}
	modes, options := c.introduce()
	c.begin()
	return sdk.ResumeSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

func (s *server) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.mu.Lock()
	c := s.sessions[r.SessionId]
	delete(s.sessions, r.SessionId)
	s.mu.Unlock()
	if c == nil {
		return sdk.CloseSessionResponse{}, nil
	}
	return sdk.CloseSessionResponse{}, failure(c.close())
}

func (s *server) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	list := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	dirs, err := s.Host.Sessions.Directories()
	var key string
	if r.Cwd != nil && err == nil {
		var dir string
		dir, err = workspace.Real(*r.Cwd)
		key = session.Key(dir)
	}
	if err != nil {
		return list, failure(err)
	}
	for _, found := range slices.Backward(s.Host.Sessions.Summaries(key)) {
		dir := dirs[session.KeyOf(found.ID)]
		if dir != "" && found.Name() != "" {
			list.Sessions = append(list.Sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(found.ID), Cwd: dir,
				Title: new(text.Excerpt(found.Name(), 80)), UpdatedAt: new(found.Used.UTC().Format(time.RFC3339)),
			})
		}
	}
	return list, nil
}

func (s *server) find(id sdk.SessionId) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.sessions[id]
	if c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("the session %.80q is not open; load it first", id)
}

func (s *server) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	c, err := s.find(r.SessionId)
	if err == nil && c.awaitsLogin.Swap(false) {
		err = s.takeUpLogin(c)
	}
	if err != nil {
		return sdk.PromptResponse{}, failure(err)
	}
	reason, err := c.prompt(ctx, r.Prompt)
	if needsLogin(err) {
		c.awaitsLogin.Store(true)
	}
	return sdk.PromptResponse{StopReason: reason}, s.failureOrLogin(err)
}

// Cancel has nothing to add: the SDK cancels the prompt's context.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) SetSessionMode(_ context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	mode, bad := chat.ParseMode(string(r.ModeId))
	c, err := s.find(r.SessionId)
	if err = errors.Join(bad, err); err == nil {
		c.app.Settings.UseMode(mode)
		c.announce()
	}
	return sdk.SetSessionModeResponse{}, failure(err)
}

// Authenticate has no method to carry out: the client runs a terminal method itself.
func (*server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewRequestError(invalidParams, "run cell --login in a terminal", nil)
}

// The rest are not among the capabilities that Initialize gives.

func (*server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}
