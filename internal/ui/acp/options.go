package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/state/settings"
	"cell/internal/sys/crash"
)

// unnamedModel stands in the picker for the provider's default, while no model is named.
const unnamedModel = "default"

// listWait is how long cell waits for the provider's list of models. A
// list that takes longer follows as an update.
const listWait = time.Second

// picker is one of the editor's menus. What is picked holds for the session, and is not saved.
type picker struct {
	id       sdk.SessionConfigId
	name     string
	category sdk.SessionConfigOptionCategory
	current  string
	choices  []sdk.SessionConfigSelectOption
	pick     func(cfg *config.Config, value string)
}

func choice(value, name, description string) sdk.SessionConfigSelectOption {
	option := sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(value), Name: name}
	if description != "" {
		option.Description = &description
	}
	return option
}

func modePicker(cfg *config.Config) picker {
	return picker{
		id: "mode", name: "Mode", category: sdk.SessionConfigOptionCategoryMode, current: string(cfg.Mode),
		choices: []sdk.SessionConfigSelectOption{
			choice(string(chat.Auto), "Auto", "Works in the jail, and asks only about what cannot be undone"),
			choice(string(chat.Plan), "Plan", "Runs commands on a layer that is thrown away, and changes nothing"),
			choice(string(chat.ReadOnly), "Read only", "Changes nothing, and runs no command"),
			choice(string(chat.EditOnly), "Edit only", "Changes only the workspace; commands run in the jail"),
			choice(string(chat.FullAccess), "Full access", "Commands run unconfined"),
		},
		pick: func(cfg *config.Config, value string) { cfg.SetMode(chat.Mode(value)) },
	}
}

func modelPicker(cfg *config.Config, known []string) picker {
	p := picker{
		id: "model", name: "Model", category: sdk.SessionConfigOptionCategoryModel,
		current: cmp.Or(cfg.CurrentModel, unnamedModel),
		pick:    func(cfg *config.Config, value string) { cfg.CurrentModel = value },
	}
	if !slices.Contains(known, p.current) {
		known = slices.Concat([]string{p.current}, known)
	}
	for _, name := range known {
		if name != "" {
			p.choices = append(p.choices, choice(name, untrusted.Line(name), ""))
		}
	}
	return p
}

func effortPicker(cfg *config.Config) picker {
	return picker{
		id: "effort", name: "Effort", category: sdk.SessionConfigOptionCategoryThoughtLevel,
		current: cfg.Think.String(),
		choices: []sdk.SessionConfigSelectOption{
			choice(chat.ThinkAuto.String(), "Auto", "The model's usual effort"),
			choice(chat.ThinkOff.String(), "Off", "The least reasoning that the model allows"),
			choice(chat.ThinkLow.String(), "Low", ""),
			choice(chat.ThinkMed.String(), "Medium", ""),
			choice(chat.ThinkHigh.String(), "High", ""),
			choice(chat.ThinkMax.String(), "Max", "The most reasoning that the model allows"),
		},
		pick: func(cfg *config.Config, value string) { cfg.Think, _ = chat.ParseThink(value) },
	}
}

// pickers are a session's menus, in the order in which the editor shows them.
type pickers []picker

func (c *conversation) pickers() pickers {
	cfg := c.app.Config()
	p := cfg.Current()
	if p == nil {
		return pickers{modePicker(cfg), effortPicker(cfg)}
	}
	return pickers{modePicker(cfg), modelPicker(cfg, c.app.Providers.KnownModels(*p)), effortPicker(cfg)}
}

func (all pickers) options() (options []sdk.SessionConfigOption) {
	for _, p := range all {
		choices := sdk.SessionConfigSelectOptionsUngrouped(p.choices)
		options = append(options, sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
			Type: "select", Id: p.id, Name: p.name, Category: &p.category,
			CurrentValue: sdk.SessionConfigValueId(p.current),
			Options:      sdk.SessionConfigSelectOptions{Ungrouped: &choices},
		}})
	}
	return options
}

// set puts one of a picker's choices in force.
func (all pickers) set(s *settings.Settings, id sdk.SessionConfigId, value sdk.SessionConfigValueId) error {
	at := slices.IndexFunc(all, func(p picker) bool { return p.id == id })
	if at < 0 {
		return fmt.Errorf("there is no option %.80q", id)
	}
	p := all[at]
	if !slices.ContainsFunc(p.choices, func(o sdk.SessionConfigSelectOption) bool { return o.Value == value }) {
		return fmt.Errorf("%.80q is not one of the choices for %s", value, id)
	}
	if string(value) != p.current {
		s.Use(func(cfg *config.Config) { p.pick(cfg, string(value)) })
	}
	return nil
}

// modes is the mode picker for a client that has no options.
func modes(cfg *config.Config) *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(cfg.Mode)}
	for _, o := range modePicker(cfg).choices {
		mode := sdk.SessionMode{Id: sdk.SessionModeId(o.Value), Name: o.Name, Description: o.Description}
		state.AvailableModes = append(state.AvailableModes, mode)
	}
	return state
}

// listModels asks the provider for its models, and waits for [listWait] at most. If there
// is no list, the picker keeps the names that cell knows.
func (c *conversation) listModels() {
	done := make(chan struct{})
	p := c.app.Config().Current()
	go func() {
		defer crash.Guard(c.ctx)
		defer close(done)
		if p == nil {
			return
		}
		if _, err := c.app.Providers.Models(c.ctx, *p); err != nil {
			c.app.Log.Warnf("core", "%v", err)
			return
		}
		select {
		case c.listed <- struct{}{}:
		default:
		}
	}()
	select {
	case <-done:
	case <-time.After(listWait):
	}
}

func (s *server) SetSessionConfigOption(
	_ context.Context, r sdk.SetSessionConfigOptionRequest,
) (response sdk.SetSessionConfigOptionResponse, err error) {
	if r.ValueId == nil {
		return response, sdk.NewRequestError(invalidParams, "cell has no option that is on or off", nil)
	}
	c, err := s.find(r.ValueId.SessionId)
	if err != nil {
		return response, failure(err)
	}
	if err := c.pickers().set(c.app.Settings, r.ValueId.ConfigId, r.ValueId.Value); err != nil {
		return response, sdk.NewRequestError(invalidParams, err.Error(), nil)
	}
	c.announce()
	response.ConfigOptions = c.pickers().options()
	return response, nil
}
