package gate

import (
	"context"
	"errors"
	"slices"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// The modes auto and plan ask less than edit-only, since they lean on what else
// holds a command: the jail bounds it, and undo or a throw-away layer reverses it.

// irreversible says what a jailed command may do that /undo could not take back,
// or "" if there is nothing.
func (d *decision) irreversible(ctx context.Context, c *effect.Command, found finding) string {
	files := found.script.Files()
	// Elsewhere the jail refuses a change, or it is among temporary files and caches.
	writable := d.Workspace.Roots()
	for _, dir := range d.policy.Writable {
		if real, err := workspace.Real(d.Workspace.Abs(d.Workspace.Root, dir)); err == nil {
			writable = append(writable, real)
		}
	}
	disposable := func(path string) bool {
		overlaps := func(dir string) bool { return workspace.Within(dir, path) || workspace.Within(path, dir) }
		return !slices.ContainsFunc(writable, overlaps)
	}
	files.Deleted = slices.DeleteFunc(files.Deleted, disposable)
	files.Swept = slices.DeleteFunc(files.Swept, disposable)
	files.Written = slices.DeleteFunc(files.Written, disposable)
	if found.script.Unread() { // as with eval "$(pyenv init -)", which is no sign of a deletion
		files.Unsure = slices.ContainsFunc(found.script.Commands, deletes)
	}

	uses := func(match func(script.Command) bool) bool {
		return found.risk != "" && slices.ContainsFunc(found.script.Commands, match)
	}
	switch {
	case uses(isPush):
		return "a push cannot be taken back"
	case c.Background && (len(files.Deleted)+len(files.Swept) > 0 || files.Unsure || uses(d.changesGit)):
		return "/undo does not watch what runs in the background"
	}
	if covered, why := d.Covers(ctx, files); !covered && !found.allowed {
		return "/undo could not take it back: " + why
	}
	return ""
}

func isPush(c script.Command) bool {
	at := c.Subcommand()
	return c.Program() == "git" && at < len(c.Words) && c.Words[at].Text == "push"
}

func (d *decision) changesGit(c script.Command) bool {
	risk, _ := d.risk(c)
	return c.Program() == "git" && risk != ""
}

var errPlanning = errors.New("refused: the mode is plan, so nothing may change. Look around, and then describe what " +
	"you would do; the user can switch with /sandbox")

// checkPlanning refuses a command that could not be put on the throw-away layer.
func (d *decision) checkPlanning(c *effect.Command) error {
	switch {
	case d.policy.Mode != chat.Plan:
		return nil
	case c.Unjailed, c.Input != nil && c.Input.Where != effect.Scratch:
		return errPlanning
	case !d.HasJail():
		return errors.New("refused: the mode is plan, and with no jail here no command can run. Use read, rg, find and ls")
	}
	return nil
}
