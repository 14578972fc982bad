package settings

import (
	"fmt"
	"slices"

	"cell/internal/safety/gate"
	"cell/internal/state/approval"
	"cell/internal/state/config"
)

// Rule is an allow rule, and where it comes from.
type Rule struct{ Text, From string }

const (
	fromConfig    = "config.json"
	fromRun       = "this run"
	fromWorkspace = "this workspace"
)

// Rules is the allow rules in force in one workspace.
type Rules struct {
	settings *Settings
	saved    approval.Store
}

// Rules joins the settings' own rules to those saved for a workspace.
func (s *Settings) Rules(saved approval.Store) Rules { return Rules{s, saved} }

// CheckRules fails where ignoring a bad rule would go against what the person
// plainly wants, and otherwise warns.
func (s *Settings) CheckRules(warn func(string)) error {
	for _, text := range s.Config().Allow {
		if err := gate.CheckRule(text); err != nil {
			warn("config.json: allow: " + err.Error())
		}
	}
	for where, rules := range map[string][]string{"--allow": s.forRun(), "config.json: deny": s.Config().Deny} {
		for _, text := range rules {
			if err := gate.CheckRule(text); err != nil {
				return fmt.Errorf("%s: %w", where, err)
			}
		}
	}
	return nil
}

// Policy returns what the gate goes by. After an error it lacks the saved rules.
func (r Rules) Policy() (gate.Policy, error) {
	saved, err := r.saved.Rules()
	cfg := r.settings.Config()
	allow := slices.Concat(cfg.Allow, r.settings.forRun(), saved)
	return gate.Policy{
		Mode: cfg.Mode, Autoallow: cfg.Autoallow, Allow: allow, Deny: cfg.Deny, Writable: cfg.JailWritable,
	}, err
}

// List returns the rules. After an error it lacks the saved ones.
func (r Rules) List() (rules []Rule, err error) {
	add := func(from string, texts []string) {
		for _, text := range texts {
			rules = append(rules, Rule{text, from})
		}
	}
	saved, err := r.saved.Rules()
	add(fromConfig, r.settings.Config().Allow)
	add(fromWorkspace, saved)
	add(fromRun, r.settings.forRun())
	return rules, err
}

// Add saves a rule for this workspace, or under --no-save keeps it for this run.
func (r Rules) Add(text string) (Rule, error) {
	if err := gate.CheckRule(text); err != nil {
		return Rule{}, err
	}
	if r.settings.Saves() {
		return Rule{text, fromWorkspace}, r.saved.AddRules(text)
	}
	r.settings.setForRun(text, true)
	return Rule{text, fromRun}, nil
}

// Remove drops a rule from every place that has it.
func (r Rules) Remove(text string) error {
	rules, err := r.List()
	if err != nil {
		return err
	}
	has := func(from string) bool { return slices.Contains(rules, Rule{text, from}) }
	unsave := func() error {
		if !has(fromWorkspace) {
			return nil
		}
		return r.saved.RemoveRule(text)
	}
	switch {
	case has(fromWorkspace) && !r.settings.Saves():
		err = fmt.Errorf("%q is saved for this workspace, and --no-save leaves what is saved alone", text)
	case has(fromConfig):
		err = r.settings.ChangeThen(func(c *config.Config) error {
			c.Allow = without(c.Allow, text)
			return nil
		}, unsave)
	case has(fromWorkspace), has(fromRun):
		err = unsave()
	default:
		err = fmt.Errorf("there is no rule %q; /allow lists them", text)
	}
	if err == nil {
		r.settings.setForRun(text, false)
	}
	return err
}

func (s *Settings) forRun() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runRules
}

func (s *Settings) setForRun(text string, allowed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runRules = without(s.runRules, text)
	if allowed {
		s.runRules = append(s.runRules, text)
	}
}

func without(rules []string, text string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(r string) bool { return r == text })
}
