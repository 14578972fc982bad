package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/ui/command"
)

// prompt runs a turn or a command. Its updates have all been sent when it returns.
func (c *conversation) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	c.prompts.RLock()
	defer c.prompts.RUnlock()
	if c.ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	c.begin()
	defer c.flush()

	outcome, err := c.carryOut(ctx, blocks)
	switch {
	case ctx.Err() != nil:
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", err
	case outcome.Ending == chat.Failed:
		return "", outcome.Err
	case outcome.Ending == chat.Stalled:
		return sdk.StopReasonMaxTurnRequests, nil
	}
	// A person's no is not the protocol's refusal, which drops the prompt from the conversation.
	return sdk.StopReasonEndTurn, nil
}

func (c *conversation) carryOut(ctx context.Context, blocks []sdk.ContentBlock) (chat.Outcome, error) {
	in, err := read(ctx, blocks)
	if err != nil {
		return chat.Outcome{}, err
	}
	if command.Is(in.words) {
		return c.runCommand(ctx, in.words)
	}
	message, attached, err := c.app.Attach(ctx, in.words)
	if err != nil {
		return chat.Outcome{}, err
	}
	if message += in.context; strings.TrimSpace(message) == "" && len(in.media) == 0 {
		return chat.Outcome{}, errors.New("the prompt is empty")
	}
	return c.app.Submit(ctx, message, append(in.media, attached...)...)
}

// runCommand shows what a command printed, or why it failed, as the reply.
func (c *conversation) runCommand(ctx context.Context, input string) (chat.Outcome, error) {
	if name := strings.Fields(input)[0]; !offered(name) {
		return chat.Outcome{}, fmt.Errorf("%s is not for an editor; use the editor's own list of sessions", name)
	}
	mode := c.app.Config().Mode
	var printed strings.Builder
	result, err := command.Run(ctx, c.app, input, &printed)
	if err != nil {
		fmt.Fprintln(&printed, err)
	}
	if c.flush(); printed.Len() > 0 {
		c.send(sdk.UpdateAgentMessageText(fenced(printed.String())))
	}
	if now := c.app.Config().Mode; now != mode {
		c.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now)}})
	}
	if result.Outcome != nil {
		return *result.Outcome, nil
	}
	return chat.Outcome{}, nil
}

// input is a prompt in cell's terms.
type input struct {
	words   string // a linked file is an @path among them, and so passes the gate
	context string // text that the editor embedded
	media   []chat.Media
}

func read(ctx context.Context, blocks []sdk.ContentBlock) (in input, err error) {
	for _, b := range blocks {
		var encoded, name string
		switch {
		case b.Text != nil:
			in.words += b.Text.Text
		case b.ResourceLink != nil:
			in.words += " " + mention(b.ResourceLink.Uri) + " "
		case b.Image != nil:
			encoded, name = b.Image.Data, "image"
		case b.Audio != nil:
			encoded, name = b.Audio.Data, "audio.mp3" // an MP3 may have no signature
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			in.context += "\n\n" + tool.Wrap("editor", r.Uri, r.Text)
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			encoded, name = r.Blob, filepath.Base(r.Uri)
		}
		if name == "" {
			continue
		}
		m := chat.Media{Name: name}
		if m.Data, err = base64.StdEncoding.DecodeString(encoded); err == nil {
			m, err = files.CheckMedia(ctx, m)
		}
		if err != nil {
			return in, fmt.Errorf("cannot attach %s: %w", name, err)
		}
		in.media = append(in.media, m)
	}
	in.words = strings.TrimSpace(in.words)
	return in, nil
}

func mention(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	path := u.Path
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return `@"` + path + `"`
}
