package command

func mcpCommands() []Command {
	return []Command{{
		Name: "/mcp", Usage: "[approve]", Summary: "list the MCP servers, or approve the project's",
		run: mcpServers, complete: oneOf("approve"),
	}}
}

func mcpServers(c *call) error {
	switch c.rest {
	case "":
		listServers(c)
		return nil
	case "approve":
		review, err := c.app.Session().Servers.Approve()
		if err == nil {
			c.printf("approved .mcp.json:\n%s", review)
		}
		return err
	}
	return errUsage
}

func listServers(c *call) {
	var rows [][]string
	for _, s := range c.app.Session().Servers.List() {
		rows = append(rows, []string{s.Name, s.Source, s.Target, s.State})
	}
	if rows == nil {
		c.printf("no MCP servers; list them under mcpServers in config.json or the project's .mcp.json")
	}
	c.table(rows)
}
