package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// send fails only when the client has gone, which ends the server.
func (c *conversation) send(u sdk.SessionUpdate) {
	_ = c.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: c.id, Update: u})
}

// flush sends the events that have been queued.
func (c *conversation) flush() {
	c.sending.Lock()
	defer c.sending.Unlock()
	for _, e := range c.events.Take() {
		c.show(e)
	}
}

func (c *conversation) show(e chat.Event) {
	id, child := callID(e.Source), e.Agent != ""
	switch what := e.What.(type) {
	case chat.TextDelta:
		if !child {
			c.send(sdk.UpdateAgentMessageText(what.Text))
		}
	case chat.ReasoningDelta:
		if !child {
			c.send(sdk.UpdateAgentThoughtText(what.Text))
		}
	case chat.RoundEnded:
		if !child {
			c.told.context, c.told.window = what.Context, what.Window
		}
		if !child || c.cost() != c.told.cost {
			c.sendUsage()
		}
	case chat.CallStarted:
		c.send(started(id, e.Agent, what))
	case chat.CallProgress:
		c.output[string(id)] = text.Tail(c.output[string(id)]+what.Text, 4096)
		c.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress),
			sdk.WithUpdateContent(plain(c.output[string(id)]))))
	case chat.CallEnded:
		delete(c.output, string(id))
		c.send(ended(id, what))
	case chat.Retry:
		c.remark(fmt.Sprintf("%v; trying again (try %d of %d failed)", what.Err, what.Attempt, what.Of))
	case chat.Info:
		c.remark(what.Text)
	case chat.NoticeDelivered:
		c.remark("notice from " + what.From + ": " + text.Excerpt(what.Body, 200))
	}
}

// remark shows a line from cell itself among the thoughts, to keep it out of the answer.
func (c *conversation) remark(line string) {
	c.send(sdk.UpdateAgentThoughtText("\n" + fenced("cell: "+line)))
}

func callID(s chat.Source) sdk.ToolCallId {
	return sdk.ToolCallId(strings.TrimPrefix(s.Agent+"/"+s.Call, "/"))
}

func kind(k chat.ToolKind) sdk.ToolKind {
	switch k {
	case chat.ReadTool:
		return sdk.ToolKindRead
	case chat.SearchTool:
		return sdk.ToolKindSearch
	case chat.EditTool:
		return sdk.ToolKindEdit
	case chat.CommandTool:
		return sdk.ToolKindExecute
	}
	return sdk.ToolKindOther
}

func title(agent, name, subject string) string {
	return untrusted.Visible(strings.TrimSpace(agent + " " + name + " " + text.Excerpt(subject, 200)))
}

func started(id sdk.ToolCallId, agent string, s chat.CallStarted) sdk.SessionUpdate {
	var locations []sdk.ToolCallLocation
	for _, path := range s.Paths {
		locations = append(locations, sdk.ToolCallLocation{Path: path})
	}
	options := []sdk.ToolCallStartOpt{
		sdk.WithStartKind(kind(s.Kind)), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartLocations(locations),
	}
	arguments := json.RawMessage(s.Call.Arguments)
	if json.Valid(arguments) {
		options = append(options, sdk.WithStartRawInput(arguments))
	}
	return sdk.StartToolCall(id, title(agent, s.Call.Name, s.Subject), options...)
}

func ended(id sdk.ToolCallId, e chat.CallEnded) sdk.SessionUpdate {
	status, content := sdk.ToolCallStatusCompleted, plain(e.Body)
	switch {
	case e.Result.IsError:
		status = sdk.ToolCallStatusFailed
	case len(e.Changes) > 0:
		content = nil
		for _, change := range e.Changes {
			content = append(content, diff(change)...)
		}
	case e.Result.Diff != "":
		content = plain(e.Result.Diff)
	}
	return sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content))
}

// mostDiff bounds the two whole texts that the protocol's diff carries.
const mostDiff = 2 << 20

func diff(c *chat.Change) []sdk.ToolCallContent {
	switch {
	case c.Delete: // the protocol's diff cannot tell a deleted file from an emptied one
		return plain("--- " + c.Path + "\n+++ /dev/null\n" + text.Middle(c.Diff(), mostDiff))
	case len(c.Old)+len(c.New) > mostDiff:
		return plain(text.Middle(c.Diff(), mostDiff))
	case c.Create:
		return []sdk.ToolCallContent{sdk.ToolDiffContent(c.Path, text.Decode(c.New))}
	}
	return []sdk.ToolCallContent{sdk.ToolDiffContent(c.Path, text.Decode(c.New), text.Decode(c.Old))}
}

func plain(s string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(s)))}
}

// fenced keeps text from being rendered as Markdown.
func fenced(s string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(untrusted.Printable(s), "\n") + "\n" + fence + "\n"
}

// replay sends a loaded conversation as if it were happening.
func (c *conversation) replay() {
	for _, m := range c.app.Session().Stored.Messages() {
		switch {
		case m.Typed():
			c.send(sdk.UpdateUserMessageText(m.Words()))
		case m.Role == chat.Tool:
			_, body := untrusted.Unwrap(m.Content)
			c.send(ended(sdk.ToolCallId(m.CallID), chat.CallEnded{Result: m, Body: body}))
		case m.Role == chat.Assistant:
			for _, r := range m.Reasoning {
				if r.Text != "" {
					c.send(sdk.UpdateAgentThoughtText(r.Text))
				}
			}
			if m.Content != "" {
				c.send(sdk.UpdateAgentMessageText(m.Content))
			}
			for _, call := range m.Calls {
				event := chat.CallStarted{Call: call, Kind: c.app.Session().Main.Kind(call.Name), Subject: call.Gist()}
				c.send(started(sdk.ToolCallId(call.ID), "", event))
			}
		}
	}
}
