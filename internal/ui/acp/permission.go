package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

func (c *conversation) ask(ctx context.Context, q chat.Question) chat.Answer {
	c.flush() // the client must know of the call first
	verdict := c.request(ctx, q)
	if q.Twice && verdict.Approves() {
		q.Why = "confirm again, since " + q.Why
		q.Choices = slices.DeleteFunc(slices.Clone(q.Choices), func(c chat.Choice) bool { return c.Verdict == chat.Always })
		again := c.request(ctx, q)
		if again != chat.Yes {
			verdict = again
		}
	}
	return chat.Answer{Verdict: verdict}
}

func (c *conversation) request(ctx context.Context, q chat.Question) chat.Verdict {
	verdicts := map[sdk.PermissionOptionId]chat.Verdict{}
	var options []sdk.PermissionOption
	for _, choice := range q.Choices {
		id := sdk.PermissionOptionId(choice.Name)
		verdicts[id] = choice.Verdict
		options = append(options, sdk.PermissionOption{
			OptionId: id, Name: untrusted.Visible(choice.Label), Kind: optionKind(choice.Verdict),
		})
	}

	content := plain(untrusted.Visible(q.Subject))
	if q.Why != "" {
		content = append(content, plain(untrusted.Visible(q.Why))...)
	}
	if q.Change != nil {
		content = append(content, diff(q.Change)...)
	}
	if q.Call == "" {
		q.Call = "question" // about an attachment, say
	}
	response, err := c.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: c.id, Options: options,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: callID(q.Source), Title: sdk.PatchSet(title(q.Agent, q.Tool, q.Subject)),
			Kind: sdk.PatchSet(kind(q.Kind)), Content: sdk.PatchSet(content),
		},
	})
	if err != nil {
		return chat.Nobody
	}
	chosen := response.Outcome.Selected
	if chosen != nil && verdicts[chosen.OptionId] != chat.Nobody {
		return verdicts[chosen.OptionId]
	}
	return chat.No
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
