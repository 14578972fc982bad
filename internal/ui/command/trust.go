package command

import "cmp"

func trustCommands() []Command {
	return []Command{{
		Name: "/trust", Usage: "[show|off]", Summary: "review and trust the project's hooks and rules, or take that back",
		run: trustSettings, complete: oneOf("show", "off"),
	}}
}

func trustSettings(c *call) error {
	switch c.rest {
	case "":
		return grantTrust(c)
	case "off":
		return revokeTrust(c)
	case "show":
		review := c.app.Session().Trust.Survey()
		c.printf("%s", cmp.Or(review.String(), nothingToTrust))
		return nil
	}
	return errUsage
}

const nothingToTrust = "there are no hooks or rules to trust in .claude, .codex, .cell or ~/.claude"

func grantTrust(c *call) error {
	t := c.app.Session().Trust
	review := t.Survey()
	asks := review.Err == nil && review.Changes && t.Asks()
	if !asks && review.String() != "" { // a question shows it
		c.printf("%s", review)
	}
	switch {
	case review.Err != nil:
		return review.Err
	case review.Empty():
		c.printf(nothingToTrust)
		return nil
	case !review.Changes:
		c.printf("all of it is trusted already; /trust off takes that back")
		return nil
	}
	if err := t.Confirm(c.ctx, review); err != nil {
		return err
	}
	c.printf("trusted%s; /trust off takes that back", forRun(c))
	return nil
}

func revokeTrust(c *call) error {
	had, err := c.app.Session().Trust.Withdraw()
	switch {
	case err != nil:
		return err
	case had:
		c.printf("this workspace and ~/.claude/settings.json are no longer trusted%s", forRun(c))
	default:
		c.printf("nothing was trusted here")
	}
	return nil
}

func forRun(c *call) string {
	if c.app.Settings.Saves() {
		return ""
	}
	return " for this run"
}
