package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/agent/prompt"
	"cell/internal/model/llm"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/script"
	"cell/internal/team/job"
	"cell/internal/tool/files"
)

// withKind gives a child the prompt and the limits of its agent's file.
func (c *child) withKind(spec agent.Spec) agent.Spec {
	k := c.Kind
	if k == nil {
		return spec
	}
	if k.Ignored != "" {
		c.run.WarnOnce(fmt.Sprintf("the agent %s runs without: %s", k.Name, k.Ignored))
	}
	spec.Kind = k.Name
	spec.Role, spec.MaxRounds, spec.Think = k.Prompt, k.MaxRounds, cmp.Or(spec.Think, k.Think)
	spec.Withholds = func(tool string) bool {
		switch tool {
		case "read":
			return !k.Has(tool) && !k.Has(prompt.Fetch)
		case files.PatchName:
			return !k.Has("edit") || !k.Has("write")
		}
		return !k.Has(tool)
	}
	spec.Restrict = func(_ context.Context, made *call.Call) error { return checkKind(k, made) }
	return spec
}

// checkKind refuses the uses of a tool that the kind does not cover.
func checkKind(k *job.Kind, made *call.Call) error {
	effects := &made.Plan.Effects
	command := effects.Command
	switch {
	case made.Meant.Tool == "read" && len(effects.Hosts) > 0 && !k.Has(prompt.Fetch):
		return errors.New("refused: your tools do not include fetching a URL")
	case made.Meant.Tool == "read" && len(effects.Hosts) == 0 && !k.Has("read"):
		return errors.New("refused: you may read only URLs")
	case command == nil, len(k.Commands) == 0:
	case command.PowerShell, command.Input != nil, !runsOnly(script.Parse(command.Line, command.Dir, nil), k.Commands):
		return fmt.Errorf("refused: you may run only these commands, written out plainly: %s", strings.Join(k.Commands, ", "))
	}
	return nil
}

// runsOnly reports whether a line does nothing but run commands that the patterns match.
func runsOnly(line script.Script, patterns []string) bool {
	var rules permit.List
	for _, pattern := range patterns {
		rule, err := permit.Parse("Bash("+pattern+")", permit.Allow, permit.Base{})
		if err == nil {
			rules = append(rules, rule)
		}
	}
	return line.Opaque == "" && !slices.ContainsFunc(line.Commands, func(c script.Command) bool {
		return !permit.SeesThrough(c) && rules.Find(func(r *permit.Rule) bool { return r.Allows(c) }) == nil
	})
}

// model opens the child's model. One that the job names wins over that of the agent's file,
// which is used only if the child's provider has it.
func (c *child) model(ctx context.Context) (llm.Model, error) {
	model, err := c.run.Models.Open(ctx, c.Provider, c.Model)
	if err != nil || c.Model != "" || c.Kind == nil || c.Kind.Model == "" {
		return model, err
	}
	model, granted, err := c.run.Models.Wished(ctx, model, c.Kind.Model)
	if err == nil && !granted {
		provider, chosen, _ := strings.Cut(model.Name(), ":")
		c.run.WarnOnce(fmt.Sprintf("the agent %s asks for the model %s; on %s it runs on %s",
			c.Kind.Name, c.Kind.Model, provider, chosen))
	}
	return model, err
}
