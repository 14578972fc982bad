package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/gate"
	"cell/internal/state/vault"
	"cell/internal/tool"
	"cell/internal/tool/mcp"
	"cell/internal/tool/mcp/oauth"
)

// Servers are a session's MCP servers. They are fixed when it opens, so that
// the tool's description, and with it the prompt's prefix, stays still.
type Servers struct {
	session *Session
	mcp     *mcp.Tool
	project mcp.Project
	allowed atomic.Bool // the project's servers may start in this session
}

func openServers(s *Session) *Servers {
	a := s.app
	project, warnings, err := mcp.LoadProject(s.Workspace)
	if err != nil {
		warnings = append(warnings, "the project's MCP servers are left out: "+err.Error())
	}
	for _, text := range warnings {
		a.warnOnce(text)
	}
	servers, all := &Servers{session: s, project: project}, map[string]mcp.Server{}
	for name, server := range project.Servers {
		all[name] = mcp.Server{MCPServer: server, Source: mcp.ProjectFile, Permit: servers.permit}
	}
	for name, server := range a.options.MCPServers {
		all[name] = mcp.Server{MCPServer: server, Source: "editor"}
	}
	for name, server := range a.Config().MCPServers {
		all[name] = mcp.Server{MCPServer: server, Source: "config.json"}
	}
	servers.mcp = mcp.New(mcp.Options{
		Dir: s.Workspace.Dir, Output: s.Stored.Output(), Environ: a.Environ,
		Secrets: append(provider.KeyVariables(), vault.PassphraseVariable),
		SignIns: oauth.Store{Vault: a.Vault, Locks: filepath.Join(a.Root, "mcp-locks")},
	}, all)
	return servers
}

// tools is the mcp tool, if there are servers.
func (s *Servers) tools() []tool.Tool {
	if len(s.mcp.Names()) == 0 {
		return nil
	}
	return []tool.Tool{s.mcp}
}

// List lists the servers. It starts none.
func (s *Servers) List() []mcp.Status {
	list := s.mcp.Status()
	for i := range list {
		if list[i].Source == mcp.ProjectFile && !s.approved() {
			list[i].State = "not approved"
		}
	}
	return list
}

// Names returns the servers' names.
func (s *Servers) Names() []string { return s.mcp.Names() }

// Login signs the person in to a server. It shows them the address, and waits.
func (s *Servers) Login(ctx context.Context, name string) error {
	for _, server := range s.mcp.Status() {
		if server.Name == name && server.Source == mcp.ProjectFile && !s.approved() {
			return fmt.Errorf("%s comes from .mcp.json, which is not approved; run /mcp approve first", name)
		}
	}
	return s.mcp.Login(ctx, name, s.session.app.say)
}

// Logout forgets a server's tokens.
func (s *Servers) Logout(ctx context.Context, name string) error { return s.mcp.Logout(ctx, name) }

// Approve approves the project's file, and returns what it lists.
func (s *Servers) Approve() (review string, err error) {
	ws := s.session.Workspace
	now, _, err := mcp.LoadProject(ws)
	switch {
	case err != nil:
		return "", err
	case len(now.Servers) == 0:
		return "", errors.New("nothing to approve: no .mcp.json in " + ws.Root + " lists a server")
	case now.Hash != s.project.Hash:
		return "", errors.New(".mcp.json has changed since this session opened; restart cell or use /new, then approve it")
	}
	if err := s.save(); err != nil {
		return "", err
	}
	s.allowed.Store(true)
	return now.Review(), nil
}

func (s *Servers) approved() bool {
	if s.allowed.Load() {
		return true
	}
	approved, err := s.session.Approvals.saved.ServersApproved(s.project.Hash)
	if err != nil {
		s.session.app.warnOnce("approvals of MCP servers are not in force: " + err.Error())
	}
	return approved
}

// permit asks about the project's file. No rule or autoallow waives that.
func (s *Servers) permit(ctx context.Context, from chat.Source) error {
	if s.approved() {
		return nil
	}
	if mode := s.session.app.Config().Mode; mode.ChangesNothing() {
		return fmt.Errorf("refused: the project's .mcp.json is not approved, and the mode is %s. "+
			"The user can approve it with /mcp approve", mode)
	}
	answer := s.session.Approvals.ask(ctx, chat.Question{
		Source: from, Tool: "mcp", Subject: s.project.Review(),
		Why: "the project's .mcp.json is new or changed, and its servers run outside the jail",
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !answer.Verdict.Approves():
		return &gate.Denial{Answer: answer}
	case !answer.ByFlag:
		if err := s.save(); err != nil {
			s.session.app.Warn("the approval was not saved: " + err.Error())
		}
	}
	s.allowed.Store(true)
	return nil
}

func (s *Servers) save() error {
	if !s.session.app.Settings.Saves() {
		return nil
	}
	return s.session.Approvals.saved.ApproveServers(s.project.Hash)
}
