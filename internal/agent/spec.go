package agent

import (
	"context"

	"cell/internal/agent/call"
	"cell/internal/agent/inbox"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// Spec is all that sets one agent apart from another. A session makes its main
// agent and every child from one.
type Spec struct {
	// Name is JOB/NAME for a child, and empty for the main agent.
	Name       string
	Workspace  *workspace.Workspace
	Transcript Transcript
	// Commands is set for an agent whose Workspace is a private view, and runs its jailed commands there.
	Commands proc.Runner
	// Inbox is nil for an agent that nobody else writes to.
	Inbox *inbox.Inbox

	// Model is asked at the start of each turn.
	Model func(context.Context) (llm.Model, error)
	// Think is nil to follow the settings.
	Think *chat.Think
	// Kind is the name of the agent file that a child is made from, if any.
	Kind string
	// Role is added to the system message.
	Role string
	// MaxRounds bounds each turn of a child. Zero means no limit.
	MaxRounds int

	// Tools are offered after those for files, search and commands.
	Tools []tool.Tool
	// Withholds, if set, says which of the tools for files, search and commands it does not get.
	Withholds func(tool string) bool
	// Restrict, if set, is a check that comes before all others.
	Restrict call.Check
	// MayRewrite says which existing files write may replace without a read. Nil means none.
	MayRewrite func(path string) bool
	// Checks is nil for the gate alone.
	Checks Checks
	// Wrappers run outside the session's own.
	Wrappers []call.Wrapper

	// Compacted, if set, is told of each compaction.
	Compacted func(report string)
}

// Checks puts a caller's own checks around the session's gate.
type Checks func(gate call.Check) []call.Check
