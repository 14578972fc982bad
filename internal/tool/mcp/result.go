package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
	"cell/internal/tool"
	"cell/internal/tool/files"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxAttachments = 8

func render(ctx context.Context, reply *sdk.CallToolResult) tool.Result {
	result := tool.Result{IsError: reply.IsError}
	attach := func(name string, data []byte) string {
		if len(result.Media) == maxAttachments {
			return fmt.Sprintf("[%s left out: a result holds at most %d attachments]", name, maxAttachments)
		}
		m, err := files.CheckMedia(ctx, chat.Media{Data: data})
		if err != nil {
			return fmt.Sprintf("[%s left out: %v]", name, err)
		}
		result.Media = append(result.Media, m)
		return fmt.Sprintf("[%s attached: %s]", name, m.Type)
	}
	var parts []string
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			parts = append(parts, attach("image", c.Data))
		case *sdk.AudioContent:
			parts = append(parts, attach("audio", c.Data))
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[link %s] %s %s", c.URI, c.Name, c.Description)))
		case *sdk.EmbeddedResource:
			switch r := c.Resource; {
			case r == nil:
			case len(r.Blob) == 0 || strings.HasPrefix(r.MIMEType, "text/"):
				parts = append(parts, "[resource "+r.URI+"]\n"+r.Text+text.Decode(r.Blob))
			default:
				parts = append(parts, attach("resource "+r.URI, r.Blob))
			}
		}
	}
	if reply.StructuredContent != nil && !repeats(reply.StructuredContent, parts) {
		parts = append(parts, encode(reply.StructuredContent))
	}
	result.Text = strings.Join(parts, "\n")
	return result
}

// repeats reports whether structured content is already among the texts: as
// JSON, which the protocol recommends, or as the only field of a wrapper.
func repeats(structured any, texts []string) bool {
	if fields, ok := structured.(map[string]any); ok && len(fields) == 1 {
		for _, only := range fields {
			if s, ok := only.(string); ok && slices.Contains(texts, s) {
				return true
			}
		}
	}
	want := encode(structured)
	return slices.ContainsFunc(texts, func(s string) bool {
		var v any
		return decodeExactly(s, &v) && encode(v) == want
	})
}

func encode(decoded any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // it came from JSON
	return strings.TrimSpace(out.String())
}

// shorten keeps both ends of a long result, and saves the whole in dir.
func shorten(s string, limit int, dir string) string {
	if len(s) <= limit {
		return s
	}
	file, err := store.CreateOutput(dir, "mcp", func(string) bool { return false })
	if err == nil {
		_, err = file.WriteString(s)
		err = errors.Join(err, file.Close())
	}
	note := fmt.Sprintf("\n[the whole result could not be saved: %v]", err)
	if err == nil {
		note = fmt.Sprintf("\n[all %d bytes are in %s]", len(s), file.Name())
	}
	return text.Middle(s, max(limit-len(note), 0)) + note
}
