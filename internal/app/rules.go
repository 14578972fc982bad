package app

import (
	"fmt"
	"slices"

	"cell/internal/safety/gate"
	"cell/internal/state/config"
)

// Rule is an allow rule, and where it comes from.
type Rule struct{ Text, From string }

const (
	fromConfig    = "config.json"
	fromRun       = "this run"
	fromWorkspace = "this workspace"
)

func (a *App) savedRules() gate.Saved { return gate.SavedFor(a.current().workspace) }

func (a *App) runRules() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.options.Allow
}

// Rules returns the allow rules in force, even with an error for those saved.
func (a *App) Rules() (rules []Rule, err error) {
	add := func(from string, texts []string) {
		for _, text := range texts {
			rules = append(rules, Rule{text, from})
		}
	}
	saved, err := a.savedRules().List()
	add(fromConfig, a.Config().Allow)
	add(fromWorkspace, saved)
	add(fromRun, a.runRules())
	return rules, err
}

// AddRule saves a rule for this workspace, or under --no-save keeps it for this run.
func (a *App) AddRule(text string) (Rule, error) {
	if err := gate.CheckRule(text); err != nil {
		return Rule{}, err
	}
	if !a.options.NoSave {
		return Rule{text, fromWorkspace}, a.savedRules().Add(text)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.options.Allow = append(without(a.options.Allow, text), text)
	return Rule{text, fromRun}, nil
}

// RemoveRule drops a rule from every place that has it.
func (a *App) RemoveRule(text string) error {
	rules, err := a.Rules()
	if err != nil {
		return err
	}
	has := func(from string) bool { return slices.Contains(rules, Rule{text, from}) }
	unsave := func() error {
		if !has(fromWorkspace) {
			return nil
		}
		return a.savedRules().Remove(text)
	}
	switch {
	case has(fromWorkspace) && a.options.NoSave:
		err = fmt.Errorf("%q is saved for this workspace, and --no-save leaves what is saved alone", text)
	case has(fromConfig):
		err = a.changeWith(func(c *config.Config) error { c.Allow = without(c.Allow, text); return nil }, unsave)
	case has(fromWorkspace), has(fromRun):
		err = unsave()
	default:
		err = fmt.Errorf("there is no rule %q; /allow lists them", text)
	}
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.options.Allow = without(a.options.Allow, text)
	return nil
}

func without(rules []string, text string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(r string) bool { return r == text })
}
