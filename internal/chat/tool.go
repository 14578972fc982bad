package chat

import "encoding/json"

// ToolSpec describes a tool. The model is told its first three fields.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage

	Kind ToolKind
	// Parameters gives the JSON type of each argument, those left out of the schema too.
	Parameters map[string]string
	// OpenEnded says that the tool takes further arguments, and checks them all itself.
	OpenEnded bool
	// FreeForm says that the only declared argument is the string "input", so a service may take it as plain text.
	FreeForm bool
}

// ToolKind is the sort of thing that a tool does. Front ends go by it, and never
// by a tool's name.
type ToolKind int

// The kinds of tool.
const (
	OtherTool ToolKind = iota
	ReadTool
	SearchTool
	EditTool
	CommandTool
)

// OnlyReads reports whether such tools never change anything, so that
// neighbouring calls to them can run at once.
func (k ToolKind) OnlyReads() bool { return k == ReadTool || k == SearchTool }

// Report is what a call did, for front ends. The model gets the result's text.
type Report struct {
	Changes  []*Change // to files, all of them made
	ExitCode *int      // of a command that ended
	// Display is what a person is shown of the result, if not its text.
	Display string
	// Extent says in a word or two how much was read, as in "12 lines".
	Extent string
	// Summary stands for the whole result of a read or a search, as in "3 matches
	// in 2 files". Without one, Extent does.
	Summary string
	// Remarks are cell's own lines about a command that failed. Display leaves them out.
	Remarks string
	// Saved is the file that has all of a command's output, if the result has only a part.
	Saved string
}
