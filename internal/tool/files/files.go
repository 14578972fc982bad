// Package files holds the tools ls, read, write and edit.
//
// A model sees a file as plain UTF-8 lines, with no BOM and no CR before a
// newline. An edit is worked out on that view, and then mapped back onto the
// file's own bytes (see document), so nothing else in the file changes.
//
// Two checks keep an agent from overwriting what it has not seen. Its record of
// reads holds a hash of every line that it was shown, and an edit may touch only
// those lines. Then apply writes only if the file still holds the bytes that the
// edit was worked out from. Undo lets one write of a session run at a time.
package files

import (
	"cmp"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// Set is the file tools of one agent, and its record of reads.
type Set struct {
	mayRewrite func(path string) bool
	ws         *workspace.Workspace
	reads      record
}

// NewSet returns one agent's tools. mayRewrite says whether write may replace the
// existing file at a resolved path without a read; nil means never.
func NewSet(ws *workspace.Workspace, mayRewrite func(path string) bool) *Set {
	return &Set{ws: ws, mayRewrite: mayRewrite}
}

// Tools returns ls, read, write and edit.
func (s *Set) Tools() []tool.Tool {
	return []tool.Tool{lsTool{s}, readTool{s}, writeTool{s}, editTool{s}}
}

// Read returns read alone.
func (s *Set) Read() tool.Tool { return readTool{s} }

// Forget clears the record of reads, for when the model no longer has them in
// its context.
func (s *Set) Forget() { s.reads.clear() }

// ForgetFile does so for the file at one resolved path.
func (s *Set) ForgetFile(path string) { s.reads.forget(path) }

// owns reports whether the agent may replace a file without a read.
func (s *Set) owns(path string) bool { return s.mayRewrite != nil && s.mayRewrite(path) }

// NextReply says that the calls to come were written after the model saw the
// results of those so far.
func (s *Set) NextReply() { s.reads.nextReply() }

// Printed takes the output of a search or a command. The lines that it shows
// count as read for an edit by search.
func (s *Set) Printed(output string) { s.reads.addPrinted(output) }

// pathArg is the argument that all four tools take.
type pathArg struct {
	Path tool.Arg[string] `json:"path"`
}

// pathParam asks for a relative path, because a model that copies out an absolute one may get it wrong.
func pathParam() tool.Param {
	return tool.Param{Name: "path", Type: "string", Required: true, Doc: "relative"}
}

// footerRoom is what a result keeps free for the notes that end it.
const footerRoom = 500

// room is how many bytes of lines or rows a result may hold.
func room(rt tool.Runtime) int {
	return max(cmp.Or(rt.Limit, tool.MaxResult)-footerRoom, 200)
}

// writing is the effect of a call that changes one file.
func writing(path string, change func() (*chat.Change, error)) effect.Set {
	return effect.Set{Writes: []effect.Write{{Path: path, Change: change}}}
}
