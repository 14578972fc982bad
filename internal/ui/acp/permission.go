package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

// ask puts a question as a permission request, which is always about a tool call. So a
// question that belongs to no call is shown as one of its own, which ends with the answer.
func (c *conversation) ask(ctx context.Context, q chat.Question) chat.Answer {
	c.flush() // the client must know of the call first
	if q.Call != "" {
		return c.confirm(ctx, q)
	}
	q.Call = fmt.Sprint("question-", c.questions.Add(1))
	id := callID(q.Source)
	c.send(sdk.StartToolCall(id, heading(q),
		sdk.WithStartKind(kind(q.Kind)), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	answer, status := c.confirm(ctx, q), sdk.ToolCallStatusFailed
	if answer.Verdict.Approves() {
		status = sdk.ToolCallStatusCompleted
	}
	c.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	return answer
}

// confirm asks once, or twice where the question says so.
func (c *conversation) confirm(ctx context.Context, q chat.Question) chat.Answer {
	answer := c.request(ctx, q)
	if !q.Twice || !answer.Verdict.Approves() {
		return answer
	}
	q.Why = "confirm again, since " + q.Why
	q.Choices = slices.DeleteFunc(slices.Clone(q.Choices), func(c chat.Choice) bool { return c.Verdict == chat.Always })
	again := c.request(ctx, q)
	if again.Verdict != chat.Yes {
		return again
	}
	return answer
}

// heading is the question's own title, or else the call that needs an approval.
func heading(q chat.Question) string {
	if q.Title != "" {
		return title("", q.Agent, q.Title)
	}
	return title(q.Agent, q.Tool, q.Subject)
}

func (c *conversation) request(ctx context.Context, q chat.Question) chat.Answer {
	var options []sdk.PermissionOption
	for _, choice := range q.Choices {
		options = append(options, sdk.PermissionOption{
			OptionId: sdk.PermissionOptionId(choice.Name), Kind: optionKind(choice.Verdict),
			Name: untrusted.Visible(cmp.Or(choice.Label, choice.Name)),
		})
	}

	var content []sdk.ToolCallContent
	for _, part := range []string{q.Subject, q.Why} {
		if part != "" {
			content = append(content, plain(untrusted.Visible(part))...)
		}
	}
	if q.Change != nil {
		content = append(content, diff(q.Change)...)
	}
	response, err := c.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: c.id, Options: options,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: callID(q.Source), Title: sdk.PatchSet(heading(q)),
			Kind: sdk.PatchSet(kind(q.Kind)), Content: sdk.PatchSet(content),
		},
	})
	if err != nil {
		return chat.Answer{Verdict: chat.Nobody}
	}
	chosen := response.Outcome.Selected
	for _, choice := range q.Choices {
		if chosen != nil && choice.Name == string(chosen.OptionId) {
			return chat.Answer{Verdict: cmp.Or(choice.Verdict, chat.No), Choice: choice.Name}
		}
	}
	return chat.Answer{Verdict: chat.No}
}

func optionKind(v chat.Verdict) sdk.PermissionOptionKind {
	switch v {
	case chat.Yes:
		return sdk.PermissionOptionKindAllowOnce
	case chat.Always:
		return sdk.PermissionOptionKindAllowAlways
	}
	return sdk.PermissionOptionKindRejectOnce
}
