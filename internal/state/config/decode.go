package config

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

func (d *document) decode() (*Config, error) {
	c, top := Default(), field{doc: d, v: &d.root}

	var found int
	top.get("version").integer(&found, 0, unlimited)
	if err := store.CheckVersion(d.name, found, version); err != nil {
		return nil, err
	}
	// The default is the widest mode, so a mistyped mode is an error and never falls back
	// to it.
	f := top.get("sandbox_mode")
	if !f.absent() {
		var err error
		c.Mode, err = chat.ParseMode(f.word())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.at(f.v), err)
		}
	}

	if d.legacy() {
		c.decodeLegacy(top)
	} else {
		c.decodeProviders(top)
	}
	c.decodeThink(top)
	top.get("tools").flag(&c.Tools)
	top.get("system").text(&c.System)

	top.get("autoallow").flag(&c.Autoallow)
	c.Allow = top.get("allow").list()
	c.Deny = top.get("deny").list()
	permissions := top.get("permissions")
	if !permissions.absent() {
		permissions.warn("ignored here: use allow and deny, or put it in ~/.claude/settings.json")
	}
	c.ProtectedPaths = top.get("protected_paths").list()
	c.JailWritable = top.get("jail_writable").list()
	top.get("jail_network").flag(&c.JailNetwork)

	top.get("compact_auto").flag(&c.CompactAuto)
	top.get("compact_provider").name(&c.CompactProvider)
	top.get("compact_model").name(&c.CompactModel)

	c.FallbackModels = top.get("fallback_models").list()
	top.get("request_timeout").integer(&c.RequestTimeout, 1, unlimited)

	top.get("thread_pool_size").integer(&c.ThreadPoolSize, 1, 128)
	top.get("teamwork_max_children").integer(&c.TeamworkMaxChildren, 1, 100)
	top.get("teamwork_max_reviews").integer(&c.TeamworkMaxReviews, 1, unlimited)
	top.get("notify").flag(&c.Notify)
	top.get("window_title").flag(&c.WindowTitle)
	top.get("teamwork_wake").flag(&c.TeamworkWake)
	top.get("log_max_lines").integer(&c.LogMaxLines, 1, unlimited)
	top.get("undo_keep_days").integer(&c.UndoKeepDays, 1, unlimited)
	top.get("context_budget").integer(&c.ContextBudget, 0, unlimited)
	top.get("storage_max_mib").integer(&c.StorageMaxMiB, 1, unlimited)

	if err := c.decodeMaxCost(top.get("max_cost")); err != nil {
		return nil, err
	}

	c.Hooks = decodeHooks(top)
	top.get("disableAllHooks").flag(&c.DisableAllHooks)
	c.MCPServers = decodeServers(top)
	maps.Copy(c.ActiveSessions, top.get("active_sessions").table())
	return c, nil
}

func (c *Config) decodeThink(top field) {
	f := top.get("think_level")
	if f.absent() {
		var on bool
		top.get("think").flag(&on)
		if on { // cell.cpp's older switch
			c.Think = chat.ThinkMed
		}
		return
	}
	var err error
	c.Think, err = chat.ParseThink(strings.TrimSuffix(f.word(), ".0"))
	if err != nil {
		f.warnNot("auto, off, low, med, high, max or 0 to 4")
	}
}

func (c *Config) decodeProviders(top field) {
	for i, f := range top.get("providers").elements() {
		if !f.isObject() {
			continue
		}
		p := decodeProvider(f, "style")
		p.slot = i + 1
		name := c.FreeName(cmp.Or(p.Name, p.Style))
		if p.Name != "" && p.Name != name {
			f.warn("the name %q is taken, so this one is %q", p.Name, name)
		}
		p.Name = name
		c.Providers = append(c.Providers, p)
	}
	top.get("current_model").name(&c.CurrentModel)
	current := top.get("current_provider")
	current.name(&c.CurrentProvider)
	p := c.Current()
	switch {
	case p == nil:
	case c.CurrentProvider == "":
		c.CurrentProvider = p.Name
	case c.CurrentProvider != p.Name:
		current.warn("there is no provider %q, so %q is used", c.CurrentProvider, p.Name)
	}
}

// decodeProvider reads a provider whose family is under styleKey.
func decodeProvider(f field, styleKey string) Provider {
	var p Provider
	f.get("name").name(&p.Name)
	// Ignoring another program's name for the base would send the conversation to the style's own host.
	for _, key := range []string{"base", "base_url", "baseUrl", "baseURL", "api_base", "apiBase", "url", "endpoint"} {
		if p.Base == "" {
			f.get(key).name(&p.Base)
		}
	}
	f.get("key").name(&p.Key)
	if strings.HasPrefix(p.Key, "sk-") {
		f.get("key").warn("this should name a vault entry, and looks like the key itself: store that with --key -")
	}
	f.get("key_command").name(&p.KeyCommand)
	f.get("proxy").name(&p.Proxy)
	p.Headers = f.get("headers").table()
	f.get("request_timeout").integer(&p.RequestTimeout, 1, unlimited)
	f.get("max_output_tokens").integer(&p.MaxOutputTokens, 0, unlimited)

	// Each source of the style overrides the one before. cell.cpp stores any name as a
	// style and treats all but "anthropic" as OpenAI's, so only a bad api_style gets a
	// warning.
	_ = p.SetAPIStyle(OpenAI)
	_ = p.SetAPIStyle(cmp.Or(f.get(styleKey).word(), p.Name))
	style := f.get("api_style")
	if style.word() != "" && p.SetAPIStyle(style.word()) != nil {
		style.warnNot("openai-chat, openai-responses or anthropic")
	}

	ttl := f.get("cache_ttl")
	switch ttl.word() {
	case "":
	case "5m", "1h":
		p.CacheTTL = ttl.word()
	default:
		ttl.warnNot("5m or 1h")
	}

	extra := f.get("extra_body")
	if extra.isObject() {
		body := extra.v.Clone()
		body.Minimize()
		p.ExtraBody = body.Pack()
	}
	for model, e := range f.get("model_context_windows").members() {
		var tokens int
		if e.integer(&tokens, 0, unlimited) {
			p.SetWindow(model, tokens)
		}
	}
	for model, e := range f.get("model_prices").members() {
		if price, ok := decodePrice(e); ok {
			put(&p.ModelPrices, model, price)
		}
	}
	return p
}

func decodePrice(f field) (p Price, ok bool) {
	if !f.get("input").amount(&p.Input) || !f.get("output").amount(&p.Output) {
		f.warnNot(`an object with "input" and "output" prices`)
		return p, false
	}
	f.get("cache_read").amount(&p.CacheRead)
	f.get("cache_write").amount(&p.CacheWrite)
	return p, true
}

// ParseMCPServers reads the mcpServers of another file, as those of config.json are read.
func ParseMCPServers(name string, data []byte) (servers map[string]MCPServer, warnings []string, err error) {
	d, err := parseConfig(name, data)
	if err != nil {
		return nil, nil, err
	}
	servers = decodeServers(field{doc: d, v: &d.root})
	return servers, d.warnings, nil
}

func decodeServers(top field) (servers map[string]MCPServer) {
	for name, f := range top.get("mcpServers").members() {
		if f.isObject() {
			put(&servers, name, decodeServer(f))
		}
	}
	return servers
}

func decodeServer(f field) MCPServer {
	s := MCPServer{Args: f.get("args").list(), Env: f.get("env").table(), Headers: f.get("headers").table()}
	f.get("type").name(&s.Type)
	f.get("command").name(&s.Command)
	f.get("url").name(&s.URL)
	timeout := f.get("timeout")
	if !timeout.absent() {
		timeout.integer(&s.Timeout, 1, unlimited)
	}
	s.OAuth = decodeOAuth(f.get("oauth"))
	return s
}

func decodeOAuth(f field) (o MCPOAuth) {
	for key, value := range f.members() {
		switch key {
		case "clientId":
			value.name(&o.ClientID)
		case "clientSecret":
			value.name(&o.ClientSecret)
		case "clientMetadataUrl":
			value.name(&o.ClientMetadataURL)
		case "callbackPort":
			value.integer(&o.CallbackPort, 1, 65535)
		case "scopes":
			if !value.absent() && value.v.Value.Kind() == '[' {
				o.Scopes = strings.Join(value.list(), " ")
			} else {
				value.name(&o.Scopes)
			}
		default:
			value.warn("this is not supported, and is ignored")
		}
	}
	return o
}
