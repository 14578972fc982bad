package app

import (
	"context"
	"errors"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/gate"
	"cell/internal/state/vault"
	"cell/internal/tool/mcp"
)

// servers are a session's MCP servers. They are fixed when it opens, so that
// the tool's description, and with it the prompt's prefix, stays still.
type servers struct {
	*mcp.Tool
	project mcp.Project
	allowed atomic.Bool // the project's, for this session
}

// openServers gives the main agent the mcp tool, if there are servers.
func (a *App) openServers(l *live) *servers {
	project, warnings, err := mcp.LoadProject(l.workspace)
	if err != nil {
		warnings = append(warnings, "the project's MCP servers are left out: "+err.Error())
	}
	for _, text := range warnings {
		a.warnOnce(text)
	}
	permit := func(ctx context.Context, from chat.Source) error { return a.permitProject(ctx, l, from) }
	all := map[string]mcp.Server{}
	for name, s := range project.Servers {
		all[name] = mcp.Server{MCPServer: s, Source: mcp.ProjectFile, Permit: permit}
	}
	for name, s := range a.options.MCPServers {
		all[name] = mcp.Server{MCPServer: s, Source: "editor"}
	}
	for name, s := range a.Config().MCPServers {
		all[name] = mcp.Server{MCPServer: s, Source: "config.json"}
	}
	t := mcp.New(mcp.Options{
		Dir: l.workspace.Dir, Output: l.Output(), Environ: a.Environ,
		Secrets: append(provider.KeyVariables(), vault.PassphraseVariable),
	}, all)
	if len(all) > 0 {
		l.kit.tools = append(l.kit.tools, t)
	}
	return &servers{Tool: t, project: project}
}

func (a *App) projectApproved(s *servers) bool {
	if s.allowed.Load() {
		return true
	}
	approved, err := s.project.Approved()
	if err != nil {
		a.warnOnce("approvals of MCP servers are not in force: " + err.Error())
	}
	return approved
}

// permitProject asks about the project's file. No rule or autoallow waives that.
func (a *App) permitProject(ctx context.Context, l *live, from chat.Source) error {
	if a.projectApproved(l.servers) {
		return nil
	}
	if a.Config().Mode == chat.ReadOnly {
		return errors.New("refused: the project's .mcp.json is not approved, and the mode is read-only. The user can approve it with /mcp approve")
	}
	answer := a.ask(ctx, chat.Question{
		Source: from, Tool: "mcp", Subject: l.servers.project.Review(),
		Why: "the project's .mcp.json is new or changed, and its servers run outside the jail",
	}, gate.SavedFor(l.workspace))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case answer.Verdict < chat.Yes:
		return &gate.Denial{Answer: answer}
	case !answer.ByFlag:
		if err := a.approveProject(l.servers); err != nil {
			a.Warn("the approval was not saved: " + err.Error())
		}
	}
	l.servers.allowed.Store(true)
	return nil
}

func (a *App) approveProject(s *servers) error {
	if !a.options.NoSave {
		if err := s.project.Approve(); err != nil {
			return err
		}
	}
	s.allowed.Store(true)
	return nil
}

// MCPServers lists the session's servers. It starts none.
func (a *App) MCPServers() []mcp.Status {
	s := a.current().servers
	list := s.Status()
	for i := range list {
		if list[i].Source == mcp.ProjectFile && !a.projectApproved(s) {
			list[i].State = "not approved"
		}
	}
	return list
}

// ApproveMCP approves the project's file, and returns what it lists.
func (a *App) ApproveMCP() (review string, err error) {
	l := a.current()
	now, _, err := mcp.LoadProject(l.workspace)
	switch {
	case err != nil:
		return "", err
	case len(now.Servers) == 0:
		return "", errors.New("nothing to approve: no .mcp.json in " + l.workspace.Root + " lists a server")
	case now.Hash != l.servers.project.Hash:
		return "", errors.New(".mcp.json has changed since this session opened; restart cell or use /new, then approve it")
	}
	return now.Review(), a.approveProject(l.servers)
}
