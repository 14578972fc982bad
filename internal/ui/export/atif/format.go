package atif

import "time"

const schemaVersion = "ATIF-v1.8"

// trajectory is one agent's work. ATIF refuses fields that it does not know, so
// at every level what is cell's own goes in Extra.
type trajectory struct {
	SchemaVersion string       `json:"schema_version"`
	SessionID     string       `json:"session_id"`
	TrajectoryID  string       `json:"trajectory_id"`
	Agent         agent        `json:"agent"`
	Notes         string       `json:"notes,omitempty"`
	FinalMetrics  finalMetrics `json:"final_metrics"`
	Extra         about        `json:"extra,omitzero"`
	Steps         []*step      `json:"steps"`
	Children      []trajectory `json:"subagent_trajectories,omitempty"`
}

type agent struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Model   string `json:"model_name,omitempty"`
}

type about struct {
	Dir     string   `json:"cwd,omitempty"`
	Archive string   `json:"archive,omitempty"`
	Status  string   `json:"status,omitempty"`  // of a child
	Missing []string `json:"missing,omitempty"` // what could not be read
}

type finalMetrics struct {
	Prompt     int        `json:"total_prompt_tokens"`
	Completion int        `json:"total_completion_tokens"`
	Cached     int        `json:"total_cached_tokens"`
	Cost       float64    `json:"total_cost_usd,omitempty"`
	Steps      int        `json:"total_steps"`
	Extra      usageExtra `json:"extra"`
}

type usageExtra struct {
	Requests   int `json:"requests,omitempty"`
	CacheWrite int `json:"cache_write_tokens,omitempty"`
}

// The sources of a step.
const (
	fromSystem = "system"
	fromUser   = "user"
	fromAgent  = "agent"
)

// step is a message. For a reply, it also has the results of the reply's calls.
type step struct {
	ID          int         `json:"step_id"`
	Time        time.Time   `json:"timestamp,omitzero"`
	Source      string      `json:"source"`
	Model       string      `json:"model_name,omitempty"`
	Effort      string      `json:"reasoning_effort,omitempty"`
	Message     string      `json:"message"`
	Reasoning   string      `json:"reasoning_content,omitempty"`
	Calls       []toolCall  `json:"tool_calls,omitempty"`
	Observation observation `json:"observation,omitzero"`
	Metrics     metrics     `json:"metrics,omitzero"`
	Requests    int         `json:"llm_call_count,omitempty"`
	Extra       stepExtra   `json:"extra,omitzero"`
}

type stepExtra struct {
	Kind        string        `json:"kind,omitempty"`
	Interrupted bool          `json:"interrupted,omitempty"`
	Millis      int64         `json:"ms,omitempty"`
	Attachments []attachment  `json:"attachments,omitempty"`
	Context     contextChange `json:"context_management,omitzero"`
}

// contextChange is ATIF's convention for a step after which the model sees another history.
type contextChange struct {
	Type     string `json:"type"`
	Boundary string `json:"boundary"`
}

type attachment struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type toolCall struct {
	ID        string         `json:"tool_call_id"`
	Name      string         `json:"function_name"`
	Arguments map[string]any `json:"arguments"`
	Extra     callExtra      `json:"extra,omitzero"`
}

type callExtra struct {
	Raw string `json:"raw_arguments"`
}

type observation struct {
	Results []*result `json:"results"`
}

type result struct {
	CallID   string      `json:"source_call_id,omitempty"`
	Content  string      `json:"content"`
	Children []reference `json:"subagent_trajectory_ref,omitempty"`
	Extra    resultExtra `json:"extra,omitzero"`
}

type resultExtra struct {
	IsError     bool         `json:"is_error,omitempty"`
	ExitCode    *int         `json:"exit_code,omitempty"`
	Millis      int64        `json:"ms,omitempty"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type reference struct {
	TrajectoryID string `json:"trajectory_id"`
}

type metrics struct {
	Prompt     int        `json:"prompt_tokens"`
	Completion int        `json:"completion_tokens"`
	Cached     int        `json:"cached_tokens"`
	Cost       float64    `json:"cost_usd,omitempty"`
	Extra      usageExtra `json:"extra,omitzero"`
}
