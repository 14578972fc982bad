// Package effect lists what a call would do, in the terms that the gate judges.
//
// A tool fills in a [Set] without touching any content. A patch, for one, has
// several writes, and nothing of it is applied unless all of them pass.
package effect

import (
	"cell/internal/chat"
	"cell/internal/safety/gate/script"
)

// Set is every effect of one call. Paths are resolved.
type Set struct {
	Reads   []string
	Writes  []Write
	Command *Command
	Actions []Action
	Hosts   []Host // that cell itself connects to

	Advice Advice
}

// Advice is what hooks say of a call. It can add a question or waive an ordinary one, and never lifts a refusal.
type Advice struct {
	Allow bool
	Ask   string // why a person should be asked
	// PersonOnly says that no flag may answer that question.
	PersonOnly bool
}

// Mutates reports whether the call may change anything.
func (s *Set) Mutates() bool { return len(s.Writes) > 0 || s.Command != nil || len(s.Actions) > 0 }

// Paths returns the files and folders that the call writes or reads.
func (s *Set) Paths() (paths []string) {
	for _, w := range s.Writes {
		paths = append(paths, w.Path)
	}
	return append(paths, s.Reads...)
}

// Changes works out all the writes, and leaves out those that change nothing.
func (s *Set) Changes() (changes []*chat.Change, err error) {
	for _, w := range s.Writes {
		change, err := w.Change()
		if err != nil {
			return nil, err
		}
		if change != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Write changes one file.
type Write struct {
	Path string
	// Given is Path as the model wrote it, if the call's subject does not tell that.
	Given string
	// Change works out the new bytes. It reads the file, so it is called only
	// after Path has passed the gate. Every call gives the same answer, and the
	// tool applies exactly that change. A nil change leaves the file as it is.
	Change func() (*chat.Change, error)
}

// Command runs a line of shell.
type Command struct {
	Line       string
	Dir        string
	PowerShell bool // Line is not POSIX shell
	Background bool
	Unjailed   bool // the model asks to run outside the jail
	// Input is set if Line is typed into a command that is already running.
	Input *Input
	// Where is set by the gate. Until then, the command cannot run.
	Where Confinement
	// Env is variables that the gate sets for the command, over the user's.
	Env []string
}

// Input is keys for a background command's terminal.
type Input struct {
	Target string        // the command, as a person is shown it
	Where  Confinement   // where it runs
	Typing script.Typing // the keys, after those of any unfinished line
}

// Confinement is where a command runs.
type Confinement int

// The places.
const (
	Undecided  Confinement = iota
	Unconfined             // on the host
	Jailed                 // in the jail
	Scratch                // in the jail, where changes to the workspace are thrown away
)

// Action needs an approval, but is neither a file nor a command: a call to an
// MCP server, say, or the start of a job.
type Action struct {
	Detail string // what the person is shown
	Rule   string // the allow or deny rule that names it, if any
	// Agents are the kinds of the child agents that it starts; "" is the ordinary kind.
	Agents []string
	// Unconfined says that it acts outside the jail: read-only mode refuses it,
	// and autoallow covers it only in full-access.
	Unconfined bool
	// Harmless says that it can change nothing: nobody is asked, and only a deny rule refuses it.
	Harmless bool
}
