// Package job is a team's plan and its progress: how they are written, checked
// and stored. Running one is package team's job.
//
// The stored shape is cell.cpp's, with fields added.
package job

import (
	"slices"

	"cell/internal/chat"
)

// Status is how far a job has got.
type Status string

// The statuses. A waiting job is at a pause, has a failed check, or was stopped.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
)

// The work types. The first two are also a stage's modes.
const (
	Serial   = "serial"
	Parallel = "parallel"
	Staged   = "workflow"
)

// Prolegomena is the background that gives a child the main conversation.
const Prolegomena = "prolegomena"

// Own is the workspace of a child that works in a private view, which is merged when it ends.
const Own = "own"

// Settings choose a model. What is left empty comes from the session.
type Settings struct {
	Provider string      `json:"provider,omitempty"`
	Model    string      `json:"model,omitempty"`
	Think    *chat.Think `json:"think,omitempty"`
}

// Job is a plan and its progress. Times are Unix seconds.
type Job struct {
	ID       string `json:"id"`
	WorkType string `json:"work_type"`
	Status   Status `json:"status"`
	Settings
	// List has every child, of all stages.
	List     []Child   `json:"list"`
	Workflow *Workflow `json:"workflow,omitempty"`

	SessionID   string `json:"session_id"`
	Cwd         string `json:"cwd"`
	Dir         string `json:"dir"` // as cell.cpp records it; see [Store.Folder]
	CreatedAt   int64  `json:"created_at"`
	StartedAt   int64  `json:"started_at,omitempty"`
	CompletedAt int64  `json:"completed_at,omitempty"`

	// NextStage counts the stages that are finished, checks and all.
	NextStage int  `json:"next_stage,omitempty"`
	Stopped   bool `json:"stopped,omitempty"`
	// Error says why the job failed, or which check it waits on.
	Error   string            `json:"error,omitempty"`
	Reports map[string]Report `json:"summary_reports,omitempty"` // by child
	// Owners says, by resolved path, which child has each file that the job created.
	Owners map[string]string `json:"owners,omitempty"`
	// Changes are saved before they are made, so that they are known after a crash and after an undo.
	Changes []Change `json:"changes,omitempty"`
	// Retry is set while the children of the next stage mend what its check found.
	Retry *Retry `json:"retry,omitempty"`
	// Undone is set from an undo until the job is run or replanned.
	Undone *Undone `json:"undone,omitempty"`
}

// Change says that a child changed a file, once or more, in one step of the session's history.
type Change struct {
	Child string `json:"child"`
	File  string `json:"file"` // as a report shows it
	Step  int64  `json:"step"` // when that turn or run began, in Unix milliseconds
	// Before is the SHA-256 of what the file held, or empty if it did not exist.
	Before string `json:"before,omitempty"`
}

// Retry is a failed check that went back to the children.
type Retry struct {
	Count  int    `json:"count"` // from 1
	Output string `json:"output"`
}

// Undone is what a redo brings back: the job as it was before a step was undone.
type Undone struct {
	Step int64 `json:"step"`
	Job  *Job  `json:"job"`
}

// Child is one agent of a job. What it inherits from a reused child, its stage
// and its job is filled in when the job is made.
type Child struct {
	Name       string `json:"name"`
	Works      string `json:"works"`
	Background string `json:"background,omitempty"`
	Settings
	Kind *Kind `json:"agent,omitempty"`
	// Editable holds absolute paths or globs, with forward slashes.
	Editable  []string `json:"editable,omitempty"`
	EditRules string   `json:"edit_rules,omitempty"`
	ReadOnly  bool     `json:"read_only,omitempty"`
	Workspace string   `json:"workspace,omitempty"` // Own, or empty for the shared one
	// Reuse is JOB/worker, or a bare worker of an earlier stage.
	Reuse        string `json:"reuse,omitempty"`
	ReuseContext *bool  `json:"reuse_context,omitempty"` // true if absent
	Stage        int    `json:"stage,omitempty"`
	StageName    string `json:"stage_name,omitempty"`
}

// Workflow is stages that run in order.
type Workflow struct {
	Name   string  `json:"name,omitempty"`
	Stages []Stage `json:"stages"`
}

// Stage is children that run together.
type Stage struct {
	Name    string   `json:"name"`
	Mode    string   `json:"mode"`
	Pause   bool     `json:"gate"` // wait for the supervisor after the stage
	Check   string   `json:"check,omitempty"`
	Retries int      `json:"retries,omitempty"` // how often a failed check goes back to the children
	Workers []string `json:"workers"`
}

// The statuses of a report.
const (
	ChildOK      = "ok"
	ChildFailed  = "failed"
	ChildStopped = "stopped"
	// A child that had finished, and must run again.
	ChildRetrying = "retrying" // its stage's check failed
	ChildUndone   = "undone"   // the user took back its work, or work that came before it
)

// Report is what came of a child. Its summary has passed the injection filter.
type Report struct {
	Status          string   `json:"status"`
	Summary         string   `json:"summary"`
	Rounds          int      `json:"rounds"`
	ToolCalls       int      `json:"tool_calls"`
	Provider        string   `json:"provider"`
	Model           string   `json:"model"`
	Reused          bool     `json:"reused"`
	ReviewsApproved int      `json:"reviews_approved"`
	ReviewsDenied   int      `json:"reviews_denied"`
	Files           []string `json:"files,omitempty"` // that it changed
	// Patch is the file that holds its work, if that could not be merged.
	Patch string `json:"patch,omitempty"`
}

// Stages returns the job's stages. A plain list is one, with no name.
func (j *Job) Stages() []Stage {
	if j.Workflow != nil {
		return j.Workflow.Stages
	}
	stage := Stage{Mode: j.WorkType}
	for _, c := range j.List {
		stage.Workers = append(stage.Workers, c.Name)
	}
	return []Stage{stage}
}

// Child returns the child of that name, or nil.
func (j *Job) Child(name string) *Child {
	if i := slices.IndexFunc(j.List, func(c Child) bool { return c.Name == name }); i >= 0 {
		return &j.List[i]
	}
	return nil
}

// Finished reports whether a child has done its work, and so does not run when the job is resumed.
func (j *Job) Finished(name string) bool { return j.Reports[name].Status == ChildOK }
