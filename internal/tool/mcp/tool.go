// Package mcp puts any number of Model Context Protocol servers behind one
// tool. Their schemas reach the model only as results, so they cost no context
// until they are wanted, and cannot break a request.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/state/config"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
	"cell/internal/sys/text"
	"cell/internal/tool"
	"cell/internal/tool/mcp/oauth"
)

// Options are what servers run with.
type Options struct {
	Dir     string
	Output  string   // the folder for results too long to show
	Environ []string // what ${VAR} may name
	Secrets []string // the variables that a server does not inherit
	SignIns oauth.Store
}

// Server is a server to offer.
type Server struct {
	config.MCPServer
	Source string // where it is configured
	// Permit, if set, is asked before each use.
	Permit func(context.Context, chat.Source) error
}

// Tool is the mcp tool. It starts and dials nothing until a call runs.
type Tool struct {
	options Options
	host    *proc.Host
	servers map[string]*server
	names   []string // sorted
}

// New returns the tool for the servers, by name.
func New(o Options, servers map[string]Server) *Tool {
	t := &Tool{options: o, host: proc.NewHost(), servers: map[string]*server{}, names: slices.Sorted(maps.Keys(servers))}
	for name, s := range servers {
		t.servers[name] = &server{Server: s, name: name, dialer: dialer{o, t.host}}
	}
	return t
}

// Close ends every server, and all that it started.
func (t *Tool) Close() error {
	var group sync.WaitGroup
	for _, s := range t.servers {
		c := s.set(nil, noFault)
		if c == nil {
			continue
		}
		group.Go(func() {
			defer crash.Guard(c.lasting)
			c.close()
		})
	}
	group.Wait()
	return t.host.Close()
}

// Status describes a server without any of its secrets.
type Status struct {
	Name, Source, Target, State string
	SignedIn                    bool
}

// Names returns the servers' names, sorted.
func (t *Tool) Names() []string { return slices.Clone(t.names) }

// Status lists the servers by name.
func (t *Tool) Status() (list []Status) {
	for _, name := range t.names {
		s := t.servers[name]
		state := s.state()
		signedIn := state != string(needsSignIn) && s.signedIn()
		list = append(list, Status{name, s.Source, target(s.MCPServer), state, signedIn})
	}
	return list
}

// Spec implements [tool.Tool].
func (t *Tool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.OtherTool, "mcp",
		"Use the tools of MCP servers: list them, describe one for its schema, then call it. Servers: "+
			strings.Join(t.names, ", "),
		tool.Param{Name: "operation", Type: "string", Required: true, Enum: []string{"list", "describe", "call"}},
		tool.Param{Name: "server", Type: "string", Doc: "Omit to list all"},
		tool.Param{Name: "tool", Type: "string"},
		// Some services reject an object that has no properties.
		tool.Param{Name: "arguments", Type: "string", Doc: "For call: a JSON object"},
		tool.Param{Name: "query", Type: "string", Doc: "For list: words to look for"},
	)
}

// Plan implements [tool.Tool].
func (t *Tool) Plan(arguments []byte) (*tool.Plan, error) {
	var args struct {
		Operation, Server, Tool, Query tool.Arg[string]
		Arguments                      json.RawMessage
	}
	if err := tool.Decode(arguments, &args); err != nil {
		return nil, err
	}
	operation, name := args.Operation.Value, args.Tool.Value
	if !slices.Contains([]string{"list", "describe", "call"}, operation) {
		return nil, errors.New(`the argument "operation" must be list, describe or call`)
	}
	servers, err := t.choose(args.Server.Value)
	switch {
	case err != nil:
		return nil, err
	case operation == "list":
		return &tool.Plan{
			Subject: strings.TrimSpace("list " + args.Server.Value),
			Run: func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
				return list(ctx, rt, servers, args.Query.Value)
			},
		}, nil
	case len(servers) != 1:
		return nil, tool.Missing("server")
	case name == "":
		return nil, tool.Missing("tool")
	}
	s := servers[0]
	path := s.name + "/" + name
	if operation == "describe" {
		return &tool.Plan{Subject: "describe " + path, Run: t.run(s, describe(name))}, nil
	}
	input, err := object(args.Arguments)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{
		Subject: path,
		Effects: effect.Set{Actions: []effect.Action{{
			Rule: "mcp:" + path, Unconfined: true, Detail: path + " " + string(input),
		}}},
		Run: t.run(s, call(name, input)),
	}, nil
}

// choose returns the server of that name, or all if there is no name.
func (t *Tool) choose(name string) (servers []*server, err error) {
	if name != "" {
		s, err := t.find(name)
		return []*server{s}, err
	}
	for _, known := range t.names {
		servers = append(servers, t.servers[known])
	}
	return servers, nil
}

func (t *Tool) find(name string) (*server, error) {
	s := t.servers[name]
	if s == nil {
		return nil, fmt.Errorf("there is no server %q; the servers are %s",
			text.Excerpt(name, 80), cmp.Or(strings.Join(t.names, ", "), "none"))
	}
	return s, nil
}

// object takes a JSON object as it is, or inside a string.
func object(raw json.RawMessage) (json.RawMessage, error) {
	var quoted string
	if json.Unmarshal(raw, &quoted) == nil { // null, too
		raw = []byte(quoted)
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return []byte("{}"), nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil || compact.Bytes()[0] != '{' {
		return nil, errors.New(`"arguments" must be a JSON object; describe gives the tool's schema`)
	}
	return compact.Bytes(), nil
}

func (t *Tool) run(s *server, do work) func(context.Context, tool.Runtime) (tool.Result, error) {
	return func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if err := s.permit(ctx, rt.Source); err != nil {
			return tool.Result{}, err
		}
		result := s.use(ctx, do)
		result.Text = shorten(result.Text, rt.Limit, t.options.Output)
		return result, ctx.Err()
	}
}
