package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/sys/crash"
	"cell/internal/sys/text"
	"cell/internal/tool"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// work is what one operation does on a running server. Its error is the server's fault.
type work func(context.Context, *connection) (tool.Result, error)

// list asks the servers at once, and fails only if all of them do.
func list(ctx context.Context, rt tool.Runtime, servers []*server, query string) (tool.Result, error) {
	results := make([]tool.Result, len(servers))
	refusals := map[string]error{} // by source, since one answer covers a whole file
	var group sync.WaitGroup
	for i, s := range servers {
		if refusals[s.Source] == nil {
			refusals[s.Source] = s.permit(ctx, rt.Source)
		}
		if err := refusals[s.Source]; err != nil {
			if len(servers) == 1 {
				return tool.Result{}, err
			}
			results[i] = failure("%s: %v", s.name, err)
			continue
		}
		group.Go(func() {
			defer crash.Guard(ctx)
			results[i] = s.use(ctx, listOne(s.name, query))
		})
	}
	group.Wait()

	all := tool.Result{IsError: true, Untrusted: true}
	var parts []string
	for _, r := range results {
		parts, all.IsError = append(parts, r.Text), all.IsError && r.IsError
	}
	all.Text = strings.Join(parts, "\n\n")
	if len(all.Text) > rt.Limit {
		const note = "\n[cut short; narrow the list with server or query]"
		all.Text = text.Head(all.Text, max(rt.Limit-len(note), 0)) + note
	}
	return all, ctx.Err()
}

func listOne(server, query string) work {
	words := strings.Fields(strings.ToLower(query))
	return func(ctx context.Context, c *connection) (tool.Result, error) {
		tools, err := c.listTools(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		var lines []string
		for _, t := range tools {
			about := strings.ToLower(t.Name + " " + t.Description)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) }) {
				lines = append(lines, "\n- "+t.Name+": "+text.Excerpt(t.Description, 160))
			}
		}
		count := text.Count(len(tools), "tool")
		if len(words) > 0 {
			count = fmt.Sprintf("%d of %s", len(lines), count)
		}
		listing := server + ": " + count + strings.Join(lines, "")
		if len(lines) > 0 || len(words) == 0 { // a search that finds nothing here has no use for them
			listing += c.instructions()
		}
		return tool.Result{Text: listing}, nil
	}
}

func describe(name string) work {
	return withTool(name, func(_ context.Context, c *connection, t *sdk.Tool) (tool.Result, error) {
		return tool.Result{Text: t.Name + ": " + t.Description + schema(t) + c.instructions()}, nil
	})
}

func call(name string, input json.RawMessage) work {
	return withTool(name, func(ctx context.Context, c *connection, t *sdk.Tool) (result tool.Result, err error) {
		request, raw := withRawResult(ctx)
		reply, err := c.session.CallTool(request, &sdk.CallToolParams{Name: name, Arguments: input})
		if refusal := answered(err); refusal != nil {
			result = failure("%s", refusal.Message)
		} else if err != nil {
			return result, err
		} else {
			decodeExactly(raw.get("structuredContent").Raw, &reply.StructuredContent)
			result = render(ctx, reply)
		}
		// Servers have no one way to say that the arguments were at fault.
		if result.IsError {
			result.Text += schema(t)
		}
		return result, nil
	})
}

// withTool finds a tool by its exact name, so that a server which is lax about
// names cannot be used to get around a deny rule.
func withTool(name string, do func(context.Context, *connection, *sdk.Tool) (tool.Result, error)) work {
	return func(ctx context.Context, c *connection) (tool.Result, error) {
		tools, err := c.listTools(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		var names []string
		for _, t := range tools {
			if t.Name == name {
				return do(ctx, c, t)
			}
			names = append(names, t.Name)
		}
		if names == nil {
			return failure("the server has no tools"), nil
		}
		wanted := text.Excerpt(name, 128)
		return failure("the server has no tool %q; did you mean %s? list shows them all",
			wanted, text.Nearest(wanted, names)), nil
	}
}

const maxTools = 10_000

// listTools asks every time, since a server's tools may change as it is used.
func (c *connection) listTools(ctx context.Context) (tools []*sdk.Tool, err error) {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		if max(len(seen), len(tools)) > maxTools {
			return nil, fmt.Errorf("it lists over %d tools", maxTools)
		}
		request, raw := withRawResult(ctx)
		page, err := c.session.ListTools(request, &sdk.ListToolsParams{Cursor: cursor})
		if refusal := answered(err); refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound {
			break // it has only prompts or resources
		} else if err != nil {
			return nil, err
		}
		restoreSchemas(page.Tools, raw)
		tools, cursor = append(tools, page.Tools...), page.NextCursor
	}
	listed := map[string]bool{} // pages may overlap
	return slices.DeleteFunc(tools, func(t *sdk.Tool) bool {
		if t == nil || listed[t.Name] {
			return true
		}
		listed[t.Name] = true
		return false
	}), nil
}

// answered returns the server's own refusal, or nil for any other error.
func answered(err error) *jsonrpc.Error {
	const rejectedByTransport = -32005 // the SDK's code for a request that got no answer
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != rejectedByTransport {
		return refusal
	}
	return nil
}

// instructions is what the server says about its use, if anything.
func (c *connection) instructions() string {
	const limit = 4000 // bytes
	said := strings.TrimSpace(c.session.InitializeResult().Instructions)
	if said == "" {
		return ""
	}
	if len(said) > limit {
		said = text.Head(said, limit) + "\n[cut short]"
	}
	return "\n\nThe server's own notes on its use:\n" + said
}

func schema(t *sdk.Tool) string { return "\n\nInput schema: " + encode(t.InputSchema) }

func failure(format string, args ...any) tool.Result {
	return tool.Result{Text: fmt.Sprintf(format, args...), IsError: true}
}
