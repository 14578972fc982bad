package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/ui/command"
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

	sending sync.Mutex        // keeps updates in order, and guards output
	output  map[string]string // the end of what each running command has printed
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
	<-s.ready
	c := &conversation{conn: s.conn, events: chat.NewQueue(), output: map[string]string{}}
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
	}
	c.ctx, c.cancel = context.WithCancel(s.ctx)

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

// offered leaves out the commands that would change which session this is: that
// is the editor's to do.
func offered(name string) bool {
	return !slices.Contains([]string{"/new", "/fork", "/session", "/exit", "/quit"}, strings.ToLower(name))
}

// begin lists the commands, and starts passing events on.
func (c *conversation) begin() {
	c.begun.Do(func() {
		var commands []sdk.AvailableCommand
		for _, row := range command.All() {
			available := sdk.AvailableCommand{Name: row.Name[1:], Description: row.Summary}
			if row.Usage != "" {
				available.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: row.Usage}}
			}
			if offered(row.Name) {
				commands = append(commands, available)
			}
		}
		c.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
		go func() {
			for {
				select {
				case <-c.events.Ready():
					c.flush()
				case <-c.ctx.Done():
					return
				}
			}
		}()
	})
}

func (c *conversation) modes() *sdk.SessionModeState {
	mode := func(m chat.Mode, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(m), Name: name, Description: &description}
	}
	return &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(c.app.Config().Mode), AvailableModes: []sdk.SessionMode{
		mode(chat.Auto, "Auto", "Works in the jail, and asks only about what cannot be undone"),
		mode(chat.Plan, "Plan", "Runs commands on a layer that is thrown away, and changes nothing"),
		mode(chat.ReadOnly, "Read only", "Changes nothing, and runs no command"),
		mode(chat.EditOnly, "Edit only", "Changes only the workspace; commands run in the jail"),
		mode(chat.FullAccess, "Full access", "Commands run unconfined"),
	}}
}

func (c *conversation) close() error {
	c.cancel()
	c.prompts.Lock()
	defer c.prompts.Unlock()
	return c.app.Close()
}
