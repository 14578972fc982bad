package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"cell/internal/app"
	"cell/internal/model/provider"
	"cell/internal/state/config"
	"cell/internal/sys/text"
)

// optionalWait is how long a command waits for an answer that it can do without.
const optionalWait = 5 * time.Second

func modelCommands() []Command {
	return []Command{
		{Name: "/models", Summary: "list the provider's models", run: listModels},
		{
			Name:     "/model",
			Usage:    "[NAME] [api_style:S]",
			Summary:  "show or switch the model",
			run:      switchModel,
			complete: completeModel,
		},
	}
}

var errNoProvider = errors.New("no provider is set up; use /provide " + addUsage)

func listModels(c *call) error {
	cfg := c.app.Config()
	if cfg.Current() == nil {
		return errNoProvider
	}
	models, err := c.app.Providers.Models(c.ctx, *cfg.Current())
	var rows [][]string
	for _, m := range models {
		row := []string{mark(m.ID == cfg.CurrentModel, "*") + " " + m.ID, "", ""}
		if m.Window > 0 {
			row[1] = text.Count(m.Window, "token")
		}
		if m.Price != nil {
			row[2] = fmt.Sprintf("$%.4g in, $%.4g out a million", m.Price.Input, m.Price.Output)
		}
		rows = append(rows, row)
	}
	c.table(rows)
	if len(rows) == 0 && err == nil {
		c.printf("%s lists no models", cfg.Current().Name)
	}
	return err
}

func switchModel(c *call) error {
	p, typed := c.app.Config().Current(), len(c.args) > 0
	if p != nil && !typed && c.app.AtPrompt() {
		pickModel(c, *p)
	}
	var name, style string
	for _, word := range c.args {
		value, isStyle := strings.CutPrefix(word, "api_style:")
		switch {
		case strings.TrimSpace(value) == "" || strings.ContainsFunc(word, unicode.IsControl):
			return errUsage
		case isStyle:
			style = value
		case name != "":
			return errUsage
		default:
			name = strings.TrimSpace(word)
		}
	}
	switch {
	case p == nil && len(c.args) == 0:
		c.printf("model: none, as no provider is set up")
		return nil
	case p == nil:
		return errNoProvider
	case len(c.args) > 0:
		if err := c.app.Editor.SelectModel(*p, name, style); err != nil {
			return err
		}
	}
	cfg := c.app.Config()
	c.printf("model: %s (%s, %s)", cmp.Or(cfg.CurrentModel, "the default"), cfg.Current().Name, cfg.Current().APIStyle)
	if name != "" && typed {
		c.checkListed(*cfg.Current(), name)
	}
	return nil
}

// checkListed only warns: gateways and local servers take names that they do not list.
func (c *call) checkListed(p config.Provider, name string) {
	ctx, cancel := context.WithTimeout(c.ctx, optionalWait)
	defer cancel()
	models, err := c.app.Providers.Models(ctx, p)
	var names []string
	for _, m := range models {
		names = append(names, m.ID)
	}
	switch {
	case err != nil:
		c.app.Warn("the name is unchecked, as cell could not " + err.Error())
	case len(names) > 0 && !slices.Contains(names, name):
		c.app.Warn(fmt.Sprintf("%s does not list %s; did you mean %s?", p.Name, name, text.Nearest(name, names)))
	}
}

func completeModel(a *app.App, args []string) (words []string) {
	p := a.Config().Current()
	if p != nil && len(args) == 0 {
		words = a.Providers.KnownModels(*p)
	}
	for _, style := range []string{config.Anthropic, config.OpenAIChat, config.OpenAIResponses} {
		words = append(words, "api_style:"+style)
	}
	return words
}

// model returns the provider and the model that a turn would use.
func (c *call) model(ctx context.Context) (p config.Provider, name string, err error) {
	model, err := c.app.Models.Current(ctx)
	if errors.Is(err, provider.ErrNone) {
		err = errNoProvider
	}
	if err != nil {
		return p, "", err
	}
	p = *c.app.Config().Current()
	return p, strings.TrimPrefix(model.Name(), p.Name+":"), nil
}
