package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
)

// conversation is one of the client's sessions.
type conversation struct {
	id     sdk.SessionId
	app    *app.App
	conn   *sdk.AgentSideConnection
	events *chat.Queue

	ctx     context.Context // ends when it is closed
	cancel  context.CancelFunc
	begun   sync.Once
	prompts sync.RWMutex // each prompt holds it for reading

	earlierCost float64       // what the session had cost when it was loaded
	listed      chan struct{} // receives when the provider has listed its models
	awaitsLogin atomic.Bool   // the last prompt found no provider, or its key was refused
	questions   atomic.Int64  // numbers those that belong to no call

	sending sync.Mutex        // keeps updates in order, and guards what follows
	output  map[string]string // the end of what each running command has printed
	told    status
}

type opening struct {
	id      sdk.SessionId // empty for a new session
	dir     string
	added   []string
	servers []sdk.McpServer
}

func (s *server) open(o opening) (*conversation, error) {
	if c, err := s.find(o.id); err == nil {
		return c, nil
	}
	if !filepath.IsAbs(o.dir) {
		return nil, fmt.Errorf("cwd must be an absolute path, not %q", o.dir)
	}
	cfg, err := s.Config()
	if err != nil {
		return nil, err
	}
	if cfg.Current() == nil && s.canLogIn.Load() {
		return nil, provider.ErrNone
	}
	<-s.ready
	c := &conversation{
		conn: s.conn, events: chat.NewQueue(), listed: make(chan struct{}, 1), output: map[string]string{},
	}
	options := s.App(c.events.Put, c.ask)
	options.Dir, options.Added = o.dir, slices.Concat(options.Added, o.added)
	options.Session, options.Continue, options.MCPServers = string(o.id), false, mcpServers(o.servers)
	c.app, err = app.Open(s.ctx, s.Host, cfg, options)
	if err != nil {
		return nil, err
	}
	c.id = o.id
	if c.id == "" {
		c.id = sdk.SessionId(c.app.Session().ID)
	} else {
		c.earlierCost = c.app.Session().Spending.Earlier()
	}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	c.listModels()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		return nil, errors.Join(errors.New("cell is closing"), c.close())
	}
	s.sessions[c.id] = c
	return c, nil
}

func mcpServers(given []sdk.McpServer) map[string]config.MCPServer {
	servers := map[string]config.MCPServer{}
	for _, server := range given {
		pairs := map[string]string{}
		stdio, http := server.Stdio, server.Http
		switch {
		case stdio != nil:
			for _, v := range stdio.Env {
				pairs[v.Name] = v.Value
			}
			servers[stdio.Name] = config.MCPServer{Command: stdio.Command, Args: stdio.Args, Env: pairs}
		case http != nil:
			for _, h := range http.Headers {
				pairs[h.Name] = h.Value
			}
			servers[http.Name] = config.MCPServer{URL: http.Url, Headers: pairs}
		}
	}
	return servers
}

// begin lists the commands, and starts passing events on. The client must know the session's id.
func (c *conversation) begin() {
	c.begun.Do(func() {
		c.announce()
		go func() {
			defer crash.Guard(c.ctx)
			for {
				select {
				case <-c.events.Ready():
					c.flush()
				case <-c.listed:
					c.announce()
				case <-c.ctx.Done():
					return
				}
			}
		}()
	})
}

func (c *conversation) close() error {
	c.cancel()
	c.prompts.Lock()
	defer c.prompts.Unlock()
	return c.app.Close()
}
