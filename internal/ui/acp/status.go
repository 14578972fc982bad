package acp

import (
	"reflect"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/app"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/command"
)

// status is what the editor shows around a conversation, as it was last told.
type status struct {
	commands []sdk.AvailableCommand
	options  []sdk.SessionConfigOption
	modes    *sdk.SessionModeState

	window  int // zero until the main agent's first reply
	context int
	cost    float64
}

// introduce returns the pickers for the response that opens the session.
func (c *conversation) introduce() (*sdk.SessionModeState, []sdk.SessionConfigOption) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.told.modes, c.told.options = modes(c.app.Config()), c.pickers().options()
	return c.told.modes, c.told.options
}

// announce sends whatever has changed since the editor was last told.
func (c *conversation) announce() {
	commands := availableCommands(c.app)
	c.sending.Lock()
	defer c.sending.Unlock()
	was := c.told
	c.told.commands, c.told.modes, c.told.options = commands, modes(c.app.Config()), c.pickers().options()
	now := c.told

	if !reflect.DeepEqual(now.commands, was.commands) {
		update := &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}
		c.send(sdk.SessionUpdate{AvailableCommandsUpdate: update})
	}
	if !reflect.DeepEqual(now.modes, was.modes) {
		update := &sdk.SessionCurrentModeUpdate{CurrentModeId: now.modes.CurrentModeId}
		c.send(sdk.SessionUpdate{CurrentModeUpdate: update})
	}
	if !reflect.DeepEqual(now.options, was.options) {
		c.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: now.options}})
	}
	if c.cost() != was.cost { // a summary costs money, and ends no round
		c.told.context = c.app.Session().Main.Fill().Total
		c.sendUsage()
	}
}

// cost is all that the session has cost in US dollars, its children and its earlier runs included.
func (c *conversation) cost() float64 { return c.earlierCost + c.app.Session().Spending.Total() }

// sendUsage leaves the cost out where no price is known. The caller holds c.sending.
func (c *conversation) sendUsage() {
	if c.told.window == 0 {
		return
	}
	c.told.cost = c.cost()
	update := &sdk.SessionUsageUpdate{Used: int64(c.told.context), Size: int64(c.told.window)}
	if c.told.cost > 0 {
		update.Cost = &sdk.Cost{Amount: c.told.cost, Currency: "USD"}
	}
	c.send(sdk.SessionUpdate{UsageUpdate: update})
}

// offered leaves out the commands that would change which session this is: that
// is the editor's to do.
func offered(name string) bool {
	switching := []string{"/new", "/fork", "/session", "/resume", "/exit", "/quit"}
	return !slices.Contains(switching, strings.ToLower(name))
}

func availableCommands(a *app.App) (commands []sdk.AvailableCommand) {
	for _, row := range command.Available(a) {
		available := sdk.AvailableCommand{Name: row.Name[1:], Description: untrusted.Line(row.Summary)}
		if row.Usage != "" {
			hint := &sdk.UnstructuredCommandInput{Hint: untrusted.Line(row.Usage)}
			available.Input = &sdk.AvailableCommandInput{Unstructured: hint}
		}
		if offered(row.Name) {
			commands = append(commands, available)
		}
	}
	return commands
}
