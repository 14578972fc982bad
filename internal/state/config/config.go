// Package config reads and changes config.json, which people edit by hand and
// many cell processes share.
//
// [Load] is forgiving: a bad value costs a warning, and only a file that cannot
// be understood is an error. [Update] never writes a [Config] out whole. It
// compares the settings before and after a change and patches the difference
// into the person's own text, so comments, layout, unknown keys and the changes
// of other processes all survive.
package config

import (
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
)

// Config is the settings, with defaults filled in.
type Config struct {
	Providers       []Provider `json:"providers,omitempty"`
	CurrentProvider string     `json:"current_provider"`
	CurrentModel    string     `json:"current_model"`
	Think           chat.Think `json:"think_level"`
	Tools           bool       `json:"tools"`
	System          string     `json:"system,omitempty"`

	Mode           chat.Mode `json:"sandbox_mode"`
	Autoallow      bool      `json:"autoallow"`
	Allow          []string  `json:"allow,omitempty"`
	Deny           []string  `json:"deny,omitempty"`
	ProtectedPaths []string  `json:"protected_paths,omitempty"`
	JailWritable   []string  `json:"jail_writable,omitempty"`
	JailNetwork    bool      `json:"jail_network"`
	Planning       Planning  `json:"-"`

	ContextBudget   int    `json:"context_budget"` // tokens; zero for none
	CompactAuto     bool   `json:"compact_auto"`
	CompactProvider string `json:"compact_provider,omitempty"`
	CompactModel    string `json:"compact_model,omitempty"`

	FallbackModels []string `json:"fallback_models,omitempty"` // each is "provider:model"
	RequestTimeout int      `json:"request_timeout,omitempty"` // seconds; a provider's own wins

	ThreadPoolSize      int `json:"thread_pool_size"`
	TeamworkMaxChildren int `json:"teamwork_max_children"`
	TeamworkMaxReviews  int `json:"teamwork_max_reviews"`
	LogMaxLines         int `json:"log_max_lines"`

	TeamworkWake bool `json:"teamwork_wake,omitempty"` // a background job's end starts a turn

	MaxCost float64 `json:"max_cost,omitempty"` // US dollars for a turn; zero for no limit

	Notify      bool `json:"notify"` // ring or notify when the person is needed
	WindowTitle bool `json:"window_title"`

	UndoKeepDays  int `json:"undo_keep_days"`
	StorageMaxMiB int `json:"storage_max_mib"`

	Hooks           Hooks `json:"-"` // only people write them
	DisableAllHooks bool  `json:"-"`

	MCPServers map[string]MCPServer `json:"mcpServers,omitempty"`
	// ActiveSessions maps a directory key to its last interactive session.
	ActiveSessions map[string]string `json:"active_sessions,omitempty"`
}

// MCPServer is a program to start, or a URL to call. ${VAR} is not yet expanded.
type MCPServer struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Timeout int               `json:"timeout,omitempty"` // seconds, to start and for each call
	OAuth   MCPOAuth          `json:"oauth,omitzero"`
}

// MCPOAuth is how to sign in to a server. Most need none of it.
type MCPOAuth struct {
	ClientID          string `json:"clientId,omitempty"`
	ClientSecret      string `json:"clientSecret,omitempty"`
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	CallbackPort      int    `json:"callbackPort,omitempty"`
	Scopes            string `json:"scopes,omitempty"` // separated by spaces
}

// Default returns the settings of an empty file.
func Default() *Config {
	return &Config{
		Tools:               true,
		Mode:                chat.FullAccess,
		ContextBudget:       200_000,
		CompactAuto:         true,
		ThreadPoolSize:      16,
		TeamworkMaxChildren: 5,
		TeamworkMaxReviews:  8,
		LogMaxLines:         1000,
		Notify:              true,
		WindowTitle:         true,
		UndoKeepDays:        30,
		StorageMaxMiB:       2048,
		ActiveSessions:      map[string]string{},
	}
}

// Clone returns a copy that shares nothing with c.
func (c *Config) Clone() *Config {
	d := *c
	d.Providers = slices.Clone(c.Providers)
	for i := range d.Providers {
		p := &d.Providers[i]
		p.Headers = maps.Clone(p.Headers)
		p.ExtraBody = slices.Clone(p.ExtraBody)
		p.ModelContextWindows = maps.Clone(p.ModelContextWindows)
		p.ModelPrices = maps.Clone(p.ModelPrices)
	}
	d.Allow, d.Deny = slices.Clone(c.Allow), slices.Clone(c.Deny)
	d.ProtectedPaths, d.JailWritable = slices.Clone(c.ProtectedPaths), slices.Clone(c.JailWritable)
	d.FallbackModels = slices.Clone(c.FallbackModels)
	d.MCPServers = maps.Clone(c.MCPServers)
	for name, s := range d.MCPServers {
		s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
		d.MCPServers[name] = s
	}
	d.ActiveSessions = maps.Clone(c.ActiveSessions)
	return &d
}

// Provider returns the provider of that name, to read or change, or nil.
func (c *Config) Provider(name string) *Provider {
	for i := range c.Providers {
		if c.Providers[i].Name == name {
			return &c.Providers[i]
		}
	}
	return nil
}

// Current returns the selected provider, else the first, else nil.
func (c *Config) Current() *Provider {
	p := c.Provider(c.CurrentProvider)
	if p != nil || len(c.Providers) == 0 {
		return p
	}
	return &c.Providers[0]
}

// Select makes the named provider current. A real change drops the model, which
// belonged to the other provider.
func (c *Config) Select(name string) {
	p := c.Current()
	if p != nil && p.Name != name {
		c.CurrentModel = ""
	}
	c.CurrentProvider = name
}

// SetMode changes the mode. Switching into full-access turns autoallow off: it
// was granted for jailed commands.
func (c *Config) SetMode(m chat.Mode) {
	if m == chat.FullAccess && c.Mode != m {
		c.Autoallow = false
	}
	if m == chat.Plan && c.Mode != m {
		c.Planning = Planning{From: c.Mode, Autoallow: c.Autoallow}
	}
	c.Mode, c.Planning.Toggled = m, false
}

// BudgetFor returns the context budget of a model named as "provider:model", or
// zero if it has none. A window that the user set by hand wins over the budget.
func (c *Config) BudgetFor(name string) int {
	provider, model, _ := strings.Cut(name, ":")
	if p := c.Provider(provider); p != nil && p.ModelContextWindows[model] > 0 {
		return 0
	}
	return c.ContextBudget
}
