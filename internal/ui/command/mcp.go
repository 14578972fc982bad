package command

import (
	"strings"

	"cell/internal/app"
)

func mcpCommands() []Command {
	return []Command{{
		Name: "/mcp", Usage: "[approve | login NAME | logout NAME]",
		Summary: "list the MCP servers, approve the project's, or sign in to one",
		run:     mcpServers, complete: completeMCP,
	}}
}

func completeMCP(a *app.App, args []string) []string {
	if len(args) == 1 && (args[0] == "login" || args[0] == "logout") {
		return a.Session().Servers.Names()
	}
	return oneOf("approve", "login", "logout")(a, args)
}

func mcpServers(c *call) error {
	if len(c.args) == 0 {
		listServers(c)
		return nil
	}
	servers := c.app.Session().Servers
	verb, name := c.args[0], strings.Join(c.args[1:], " ")
	switch {
	case verb == "approve" && name == "":
		review, err := servers.Approve()
		if err != nil {
			return err
		}
		c.printf("approved .mcp.json:\n%s", review)
	case verb == "login" && name != "":
		if err := servers.Login(c.ctx, name); err != nil {
			return err
		}
		c.printf("signed in to %s", name)
	case verb == "logout" && name != "":
		if err := servers.Logout(c.ctx, name); err != nil {
			return err
		}
		c.printf("signed out of %s", name)
	default:
		return errUsage
	}
	return nil
}

func listServers(c *call) {
	var rows [][]string
	for _, s := range c.app.Session().Servers.List() {
		if s.SignedIn {
			s.State += ", signed in"
		}
		rows = append(rows, []string{s.Name, s.Source, s.Target, s.State})
	}
	if rows == nil {
		c.printf("no MCP servers; list them under mcpServers in config.json or the project's .mcp.json")
	}
	c.table(rows)
}
