package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/agent/prompt"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/safety/gate"
	"cell/internal/safety/gate/permit"
)

// turnChoice is what a command file sets for the main agent, for one turn. Nil follows the settings.
type turnChoice struct {
	model llm.Model
	think *chat.Think
}

type turnChoiceKey struct{}

func choiceIn(ctx context.Context) turnChoice {
	choice, _ := ctx.Value(turnChoiceKey{}).(turnChoice)
	return choice
}

func (a *App) modelOfTurn(ctx context.Context) (llm.Model, error) {
	chosen := choiceIn(ctx).model
	if chosen != nil {
		return chosen, nil
	}
	return a.Models.Current(ctx)
}

// forTurn returns a context in which the file's front matter holds, and names what does not.
func (c *Commands) forTurn(ctx context.Context, file prompt.Command) (context.Context, error) {
	if file.Unheeded() != "" {
		c.Warn(file.Unheeded())
	}
	model, err := c.model(ctx, file)
	if err != nil {
		return ctx, err
	}
	ctx = gate.WithRules(ctx, c.rules(file))
	return context.WithValue(ctx, turnChoiceKey{}, turnChoice{model, file.Think}), nil
}

// Interrupted returns the line that was typed, if a command began the turn that waits to be continued.
func (c *Commands) Interrupted() string {
	stored := c.session.Stored
	if stored.Interruption() == "" {
		return ""
	}
	for _, m := range slices.Backward(stored.History()) {
		if m.Kind != chat.KindTyped {
			continue
		}
		if strings.Contains(m.Content, "<"+chat.AttachedTag+">\n"+commandLead) {
			return m.Words()
		}
		break
	}
	return ""
}

// Reload is [Session.Reload] for a turn that this file began.
func (c *Commands) Reload(ctx context.Context, file prompt.Command) (chat.Outcome, error) {
	ctx, err := c.forTurn(ctx, file)
	if err != nil {
		return chat.Outcome{}, err
	}
	return c.session.Reload(ctx)
}

// rules returns the file's disallowed-tools, and its allowed-tools if they are the user's or trusted.
func (c *Commands) rules(file prompt.Command) permit.Rules {
	s := c.session
	folders := strings.NewReplacer(
		"${CLAUDE_SKILL_DIR}", filepath.Dir(file.Real), "${CLAUDE_PROJECT_DIR}", s.Workspace.Root)
	read := func(key string, written []string, kind permit.Kind) permit.List {
		var texts []string
		for _, text := range written {
			texts = append(texts, folders.Replace(text))
		}
		list, unhonoured := s.Trust.Rules(texts, kind)
		if len(unhonoured) > 0 {
			why := strings.ReplaceAll(errors.Join(unhonoured...).Error(), "\n", "; ")
			c.Warn(fmt.Sprintf("%s: not honoured in %s: %.500s", file.Path, key, why))
		}
		return list
	}
	rules := permit.Rules{Deny: read("disallowed-tools", file.Disallowed, permit.Deny)}
	if c.mayGrant(file) {
		rules.Allow = read("allowed-tools", file.Allowed, permit.Allow)
	} else {
		c.Warn(file.Path + ": its allowed-tools count only after /trust")
	}
	return rules
}

func (c *Commands) mayGrant(file prompt.Command) bool {
	return !file.Repository || c.session.Trust.MayGrant(file.Real, file.Allowed)
}

// offerGrants puts the allowed-tools of the repository's files into the next review of trust.
func (c *Commands) offerGrants() {
	files, _ := c.List()
	for _, file := range files {
		c.mayGrant(file)
	}
}

// model fails if there is none at all, so that no inline command runs for a turn that cannot.
func (c *Commands) model(ctx context.Context, file prompt.Command) (llm.Model, error) {
	models := c.session.app.Models
	usual, err := models.Current(ctx)
	if err != nil || file.Model == "" {
		return usual, err
	}
	model, granted, err := models.Wished(ctx, usual, file.Model)
	if err == nil && !granted {
		c.Warn(fmt.Sprintf("%s asks for the model %s, and runs on %s", file.Path, file.Model, model.Name()))
	}
	return model, err
}
