package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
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
	defer c.announce()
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
	isCommand := in.Kind() == input.Command
	if isCommand && !offered(strings.Fields(in.Words)[0]) {
		name := strings.Fields(in.Words)[0]
		return chat.Outcome{}, fmt.Errorf("%s is not for an editor; use the editor's own list of sessions", name)
	}
	before := c.app.Config().CurrentProvider
	result, err := input.Dispatch(ctx, c.app, command.Run, in)
	if isCommand && err != nil && !needsLogin(err) { // why a command failed is its reply
		result.Printed, err = result.Printed+err.Error()+"\n", nil
	}
	c.flush()
	if result.Printed != "" {
		c.send(sdk.UpdateAgentMessageText(fenced(result.Printed)))
	}
	if c.app.Config().CurrentProvider != before {
		c.listModels()
	}
	return *cmp.Or(result.Outcome, new(chat.Outcome)), err
}

// read puts a prompt in cell's terms. A linked file becomes an @path among the
// words, and so passes the gate.
func read(ctx context.Context, blocks []sdk.ContentBlock) (in input.Input, err error) {
	for _, b := range blocks {
		var encoded, name string
		switch {
		case b.Text != nil:
			in.Words += b.Text.Text
		case b.ResourceLink != nil:
			in.Words += " " + mention(b.ResourceLink.Uri) + " "
		case b.Image != nil:
			encoded, name = b.Image.Data, "image"
		case b.Audio != nil:
			encoded, name = b.Audio.Data, "audio.mp3" // an MP3 may have no signature
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			in.Literal += "\n\n" + untrusted.Wrap("editor", r.Uri, r.Text)
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			encoded, name = r.Blob, filepath.Base(r.Uri)
		}
		if name == "" {
			continue
		}
		m := chat.Media{Name: name}
		m.Data, err = base64.StdEncoding.DecodeString(encoded)
		if err == nil {
			m, err = files.CheckMedia(ctx, m)
		}
		if err != nil {
			return in, fmt.Errorf("cannot attach %s: %w", name, err)
		}
		in.Media = append(in.Media, m)
	}
	in.Words = strings.TrimSpace(in.Words)
	return in, nil
}

func mention(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	path := u.Path
	drive := strings.TrimPrefix(path, "/")
	if filepath.VolumeName(drive) != "" {
		path = drive
	}
	return `@"` + path + `"`
}
