package job

import (
	"cmp"

	"cell/internal/tool"
)

// Shared is the workspace of a child that works on the user's files. It is the default, and is stored as "".
const Shared = "shared"

// reach is where a child works, and whether it may change anything there, as one
// level of a plan gives them. What is left out comes from the next level.
type reach struct {
	workspace string
	readOnly  tool.Arg[bool]
}

func readReach(o object) reach {
	return reach{o.choice("workspace", Own, Shared), o.flag("read_only")}
}

func (r reach) or(fallback reach) reach {
	return reach{cmp.Or(r.workspace, fallback.workspace), cmp.Or(r.readOnly, fallback.readOnly)}
}

// rights settles what a child may change, and where.
func (d draft) rights(o object, c *Child, reused Child) {
	own := d.readGrant(o)
	r := readReach(o).or(d.reach)
	// Being read-only goes with the task: one who studied a fault may be reused to mend it.
	sameTask := c.Works == reused.Works && len(own.files) == 0
	c.ReadOnly = r.readOnly.Or(reused.ReadOnly && sameTask)
	if c.Kind.changesNothing() {
		c.ReadOnly = true
		if len(own.files) > 0 {
			o.fail("editable", "cannot go with the agent %s, which changes no file", c.Kind.Name)
		}
	}
	if c.ReadOnly { // it has no use for a grant, or for a workspace of its own
		if len(own.files) > 0 {
			o.fail("editable", "cannot go with read_only; give one of them")
		}
		return
	}
	g := own.or(grant{reused.Editable, reused.EditRules}).or(d.grant)
	if len(g.files) > 0 {
		c.Editable, c.EditRules = g.files, g.rules
	}
	switch {
	case cmp.Or(r.workspace, reused.Workspace, c.Kind.workspace()) == Own: // with no rules, its review goes by the task
		c.Workspace, c.EditRules = Own, g.rules
	case len(g.files) > 0 && g.rules == "":
		o.fail("edit_rules", `is required with editable, unless workspace is "own": say which changes a review may approve`)
	}
}
