package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/state/config"
	"cell/internal/sys/text"
)

// pick shows a picker that starts at the named choice. It returns the name of the one
// that was picked, or "" if the person left it or there is nobody at the prompt.
func pick(c *call, title string, choices []chat.Choice, start string) string {
	return c.app.Ask(c.ctx, chat.Question{Title: title, Choices: choices, Default: start, Picker: true}).Choice
}

// pickArgument lets the person pick a setting's value, if the command was given none.
// A value other than the current one becomes its argument.
func pickArgument(c *call, title, current string, choices []chat.Choice) {
	if len(c.args) > 0 {
		return
	}
	for i, choice := range choices {
		choices[i].Label = choice.Name
		if choice.Name == current {
			choices[i].Detail = dotted("current", choice.Detail)
		}
	}
	name := pick(c, title, choices, current)
	if name != "" && name != current {
		c.args = []string{name}
	}
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func thinkChoices() []chat.Choice {
	return []chat.Choice{
		{Name: "auto", Detail: "the model's usual level"},
		{Name: "off", Detail: "as little as the model allows"},
		{Name: "low", Detail: "quick"},
		{Name: "med", Detail: "balanced"},
		{Name: "high", Detail: "thorough"},
		{Name: "max", Detail: "slowest and dearest"},
	}
}

func modeChoices() []chat.Choice {
	return []chat.Choice{
		{Name: string(chat.Auto), Detail: "asks only about what cannot be taken back"},
		{Name: string(chat.Plan), Detail: "explores and plans; changes nothing"},
		{Name: string(chat.ReadOnly), Detail: "no edits and no commands"},
		{Name: string(chat.EditOnly), Detail: "edits the workspace; commands are jailed"},
		{Name: string(chat.FullAccess), Detail: "no jail: commands run unconfined"},
	}
}

// pickModel offers what the provider lists, or failing that, the names that cell knows.
func pickModel(c *call, p config.Provider) {
	ctx, cancel := context.WithTimeout(c.ctx, optionalWait)
	defer cancel()
	models, err := c.app.Providers.Models(ctx, p)
	if err != nil && c.ctx.Err() == nil {
		c.app.Warn("cell could not " + err.Error() + "; /model NAME takes any name")
		for _, name := range c.app.Providers.KnownModels(p) {
			models = append(models, provider.ModelInfo{ID: name})
		}
	}
	if len(models) == 0 {
		return
	}
	current := c.app.Config().CurrentModel
	if current != "" && !slices.ContainsFunc(models, func(m provider.ModelInfo) bool { return m.ID == current }) {
		models = slices.Insert(models, 0, provider.ModelInfo{ID: current})
	}
	var choices []chat.Choice
	for _, m := range models {
		var window, price string
		if m.Window > 0 {
			window = text.Short(m.Window) + " tokens"
		}
		if m.Price != nil {
			price = fmt.Sprintf("$%.4g in, $%.4g out", m.Price.Input, m.Price.Output)
		}
		choices = append(choices, chat.Choice{Name: m.ID, Detail: dotted(window, price)})
	}
	pickArgument(c, "Model", current, choices)
}
