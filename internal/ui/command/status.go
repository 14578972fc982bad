package command

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
)

func statusCommands() []Command {
	return []Command{
		{Name: "/plan", Usage: "[TEXT]", Summary: "switch to plan mode or back, for this session", run: plan},
		{Name: "/status", Summary: "the session, model, mode, context, cost and jobs", run: showStatus},
		{
			Name:     "/context",
			Usage:    "[N|auto]",
			Summary:  "what fills the context, and its files; set this model's window",
			run:      showContext,
			complete: oneOf("auto", "32k", "128k", "200k", "1m"),
		},
		{Name: "/usages", Summary: "tokens and cost by model, session and child; cache misses", run: showUsage},
		{
			Name: "/jobs", Usage: "[log ID | stop ID]", Summary: "list background commands; read or stop one",
			run: jobs, complete: completeJobs,
		},
	}
}

func showContext(c *call) error {
	if len(c.args) > 1 {
		return errUsage
	}
	ctx, cancel := context.WithTimeout(c.ctx, optionalWait)
	defer cancel()
	if len(c.args) == 1 {
		if err := c.setWindow(ctx, c.arg(0)); err != nil {
			return err
		}
	}
	defer c.listContextFiles()
	fill := c.app.Session().Main.Fill()
	row := func(part string, tokens int) { c.printf("%-9s %8d", part, tokens) }
	row("system", fill.System)
	row("tools", fill.Tools)
	row("user", fill.User)
	row("assistant", fill.Assistant)
	row("results", fill.Results)

	var window int
	var source string
	p, model, err := c.model(ctx)
	if err == nil {
		window, source, err = c.app.Providers.Window(ctx, p, model)
	}
	if err != nil {
		c.printf("%-9s %8d tokens, estimated\nthe window is not known: %v", "total", fill.Total, err)
		return nil
	}
	c.printf("%-9s %8d tokens, estimated: %d%% of the window", "total", fill.Total, 100*fill.Total/window)
	c.printf("%-9s %8d for %s, from %s", "window", window, model, source)
	cfg := c.app.Config()
	if budget := cfg.BudgetFor(p.Name + ":" + model); cfg.CompactAuto && 0 < budget && budget < window {
		c.printf("%-9s %8d from context_budget, which compaction works to", "budget", budget)
	}
	return nil
}

func (c *call) setWindow(ctx context.Context, word string) error {
	tokens, err := parseWindow(word)
	if err != nil {
		return err
	}
	p, model, err := c.model(ctx)
	if err != nil {
		return err
	}
	return c.app.Editor.SetWindow(p, model, tokens)
}

// parseWindow reads 32768, 32,768, 32k or 1.5m, and auto as zero. A k is a
// thousand, which never overstates a window.
func parseWindow(word string) (int, error) {
	number := strings.NewReplacer(",", "", "_", "", "k", "e3", "m", "e6").Replace(strings.ToLower(word))
	if number == "auto" {
		return 0, nil
	}
	n, err := strconv.ParseFloat(number, 64)
	if err == nil && n >= 1000 && n <= 1e9 && n == math.Trunc(n) {
		return int(n), nil
	}
	return 0, fmt.Errorf("%.40q is not a window: give auto, or from 1k to 1000m tokens, such as 32k or 32768", word)
}
