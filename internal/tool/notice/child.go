package notice

import (
	"context"
	"errors"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/tool"
)

// Child is a child agent's notice tool. Whatever its arguments say, it sends
// only progress, only to the supervisor, and under the child's own name.
type Child struct {
	Supervisor *notice.Box
	Name       string
}

// Spec describes the tool.
func (Child) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.OtherTool, "notice",
		"Send your supervisor a short progress note. No reply comes.",
		tool.Param{Name: "body", Type: "string", Required: true})
}

// Plan checks a call.
func (c Child) Plan(raw []byte) (*tool.Plan, error) {
	var a arguments
	switch err := tool.Decode(raw, &a); {
	case err != nil:
		return nil, err
	case a.Operation.Value != "" && !strings.EqualFold(a.Operation.Value, "send"):
		return nil, errors.New(`a child can only send: give just "body"`)
	case !a.Body.Set:
		return nil, tool.Missing("body")
	}
	return &tool.Plan{Subject: "send", Run: func(context.Context, tool.Runtime) (tool.Result, error) {
		_, err := c.Supervisor.Send(notice.Notice{From: c.Name, Topic: "worker", Body: a.Body.Value})
		return tool.Result{Text: "sent to your supervisor"}, err
	}}, nil
}
