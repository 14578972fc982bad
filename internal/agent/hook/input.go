package hook

import (
	"bytes"
	"encoding/json"

	"cell/internal/state/config"
	"cell/internal/tool/alias"
)

// About is what every hook is told.
type About struct {
	Event      config.HookEvent `json:"hook_event_name"`
	Session    string           `json:"session_id"`
	Transcript string           `json:"transcript_path"`
	Dir        string           `json:"cwd"`
	Mode       string           `json:"permission_mode"`
	AgentID    string           `json:"agent_id,omitempty"`
	AgentType  string           `json:"agent_type,omitempty"`
}

// input is a hook's stdin. A pointer is a field that its event has even when it is empty.
type input struct {
	About

	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse *response       `json:"tool_response,omitempty"`

	Prompt *string `json:"prompt,omitempty"`

	StopHookActive *bool   `json:"stop_hook_active,omitempty"`
	LastMessage    *string `json:"last_assistant_message,omitempty"`

	Source string `json:"source,omitempty"`
	Reason string `json:"reason,omitempty"`

	Trigger      string  `json:"trigger,omitempty"`
	Instructions *string `json:"custom_instructions,omitempty"`

	NotificationType string `json:"notification_type,omitempty"`
	Title            string `json:"title,omitempty"`
	Message          string `json:"message,omitempty"`

	view alias.View // that the tool's name and input come from
}

// response is a call's result.
type response struct {
	Success  bool   `json:"success"`
	FilePath string `json:"filePath,omitempty"`
	Text     string `json:"text,omitempty"`
	// A command has these in place of Text. Stdout holds both of its streams, as the model gets them.
	Stdout      *string `json:"stdout,omitempty"`
	Stderr      *string `json:"stderr,omitempty"`
	Interrupted *bool   `json:"interrupted,omitempty"`
}

// encode leaves <, > and & alone, since many scripts just grep their input for a command.
func (in input) encode() ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(in)
	return line.Bytes(), err
}

func (in input) sameCall(other input) bool {
	return in.ToolName == other.ToolName && bytes.Equal(in.ToolInput, other.ToolInput)
}
