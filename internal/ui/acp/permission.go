package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

func (c *conversation) ask(ctx context.Context, q chat.Question) chat.Answer {
	c.flush() // the client must know of the call first
	verdict := c.request(ctx, q)
	if q.Twice && (verdict == chat.Yes || verdict == chat.Always) {
		q.Why, q.Rules = "confirm again, since "+q.Why, nil
		if again := c.request(ctx, q); again != chat.Yes {
			verdict = again
		}
	}
	return chat.Answer{Verdict: verdict}
}

func (c *conversation) request(ctx context.Context, q chat.Question) chat.Verdict {
	verdicts := map[sdk.PermissionOptionId]chat.Verdict{"yes": chat.Yes}
	options := []sdk.PermissionOption{{OptionId: "yes", Name: "Allow once", Kind: sdk.PermissionOptionKindAllowOnce}}
	if len(q.Rules) > 0 {
		verdicts["always"] = chat.Always
		name := "Always allow " + untrusted.Visible(strings.Join(q.Rules, ", "))
		options = append(options, sdk.PermissionOption{OptionId: "always", Name: name, Kind: sdk.PermissionOptionKindAllowAlways})
	}
	options = append(options, sdk.PermissionOption{OptionId: "no", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce})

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
			Kind: sdk.PatchSet(kind(q.Tool)), Content: sdk.PatchSet(content),
		},
	})
	if err != nil {
		return chat.Nobody
	}
	if chosen := response.Outcome.Selected; chosen != nil && verdicts[chosen.OptionId] != chat.Nobody {
		return verdicts[chosen.OptionId]
	}
	return chat.No
}
