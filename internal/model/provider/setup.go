package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cell/internal/state/config"
)

// ErrNone says that no provider is configured.
var ErrNone = errors.New("no provider is set up: set ANTHROPIC_API_KEY or OPENAI_API_KEY, " +
	"or use --provider NAME or --base URL")

// VaultID returns the name under which a provider's key is stored.
func VaultID(provider string) string { return "provider:" + provider }

// Setup is what the flags say of the provider. Empty fields change nothing.
type Setup struct {
	Provider, Base, APIStyle, Model, Proxy string
	// BindKey points the provider at its vault entry. The caller stores the key.
	BindKey bool
	// Getenv, if set, lets a flag that needs a provider, such as --proxy, take the
	// one that the environment implies when none is configured.
	Getenv func(string) string
}

// Apply changes c, and returns what the person should be told. It does no I/O,
// so it can be applied to the settings in memory and again to those on disk.
// After an error c may be partly changed.
func (s Setup) Apply(c *config.Config) (notes []string, err error) {
	if err := s.choose(c); err != nil {
		return nil, err
	}
	if s.Model != "" {
		c.CurrentModel = strings.TrimSpace(s.Model)
	}
	if s.Base == "" && s.APIStyle == "" && s.Proxy == "" && !s.BindKey {
		return nil, nil
	}
	if s.Getenv != nil {
		FromEnvironment(c, s.Getenv)
	}
	p := c.Current()
	if p == nil {
		return nil, ErrNone
	}
	hadCommand := p.KeyCommand != ""
	unbound, err := Move(p, s.Base, s.APIStyle)
	if err != nil {
		return nil, err
	}
	if s.Proxy != "" {
		if _, err := ParseProxy(s.Proxy); err != nil {
			return nil, err
		}
		p.Proxy = strings.TrimSpace(s.Proxy)
	}
	if hadCommand && p.KeyCommand == "" {
		notes = append(notes, CommandUnbound(p.Name))
	}
	if s.BindKey && p.KeyCommand != "" {
		notes = append(notes, fmt.Sprintf("the stored key is not used while %s has a key_command", p.Name))
	}
	if s.BindKey {
		p.Key = VaultID(p.Name)
	} else if unbound {
		notes = append(notes, fmt.Sprintf("provider %s moved to another host, "+
			"so its stored key is unbound and is not sent there: give one with --key", p.Name))
	}
	return notes, nil
}

// CommandUnbound tells the person that a move has cost a provider its key_command.
func CommandUnbound(provider string) string {
	return fmt.Sprintf("provider %s moved to another host, so its key_command is unbound and is not run for it: "+
		"set it again in config.json", provider)
}

// choose selects the provider that the flags name, creating it if need be.
func (s Setup) choose(c *config.Config) error {
	name := strings.TrimSpace(s.Provider)
	if name == "" && (s.Base == "" || c.Current() != nil) {
		return nil
	}
	if c.Provider(name) == nil {
		if _, ok := presetNamed(name); !ok && s.Base == "" {
			return cmp.Or(needsBase(name), unknownProvider(c, name))
		}
		p, err := New(name, s.Base, s.APIStyle)
		if err != nil {
			return err
		}
		// A provider from the environment is not in c, though its model is.
		implied := c.Clone()
		if s.Getenv != nil && FromEnvironment(implied, s.Getenv) {
			was := implied.Current()
			if was.Name != p.Name || !sameHost(was.Base, p.Base) {
				c.CurrentModel = ""
			}
		}
		c.Providers, name = append(c.Providers, p), p.Name
	}
	c.Select(name)
	return nil
}

func unknownProvider(c *config.Config, name string) error {
	var names []string
	for _, p := range c.Providers {
		names = append(names, p.Name)
	}
	for _, preset := range Presets() {
		if c.Provider(preset.Name) == nil {
			names = append(names, preset.Name)
		}
	}
	return fmt.Errorf("unknown provider %q: add --base URL to create it, or choose from %s",
		name, strings.Join(names, ", "))
}

// New returns a provider. It needs a base or a preset's name, and infers the
// rest. A name that it infers may be taken: see [config.Config.FreeName].
func New(name, base, style string) (config.Provider, error) {
	if strings.ContainsAny(name, ": \t\r\n") {
		return config.Provider{}, fmt.Errorf("bad provider name %q: leave out colons and spaces", name)
	}
	named, _ := presetNamed(name)
	base, pasted, err := parseBase(cmp.Or(base, named.Base))
	if err != nil {
		return config.Provider{}, err
	}
	vendor, _ := vendorAt(base)
	if name == config.Anthropic || vendor.Name == config.Anthropic {
		pasted = cmp.Or(pasted, config.Anthropic)
	}
	base, usual := completeCloud(name, base, cmp.Or(style, pasted))
	if style == config.OpenAI && usual == config.OpenAIResponses {
		style = ""
	}
	p := config.Provider{Base: base}
	if err := p.SetAPIStyle(cmp.Or(style, pasted, usual, config.OpenAI)); err != nil {
		return config.Provider{}, err
	}
	p.Name, p.Base = cmp.Or(name, vendor.Name, cloudOf(name, base, p.APIStyle).name, p.Style), forStyle(base, p.APIStyle)
	return p, nil
}

// Move changes a provider's base, its style, or both; an empty one is kept. It
// reports whether a stored key was unbound because the host changed. A key_command
// is unbound with it.
func Move(p *config.Provider, base, style string) (unbound bool, err error) {
	moved, old := *p, Base(*p)
	if base != "" {
		moved.Base, _, err = parseBase(base)
		if err != nil {
			return false, err
		}
		moved.Base, _ = completeCloud(p.Name, moved.Base, cmp.Or(style, p.APIStyle))
	} else if style != "" {
		moved.Base = old // with no base of its own, its style might choose another host
	}
	away := !sameHost(old, Base(moved))
	if away && style == "" && p.Style == config.OpenAI && (atOpenAI(old) || atOpenAI(moved.Base)) {
		style = config.OpenAI // Responses is the default there, and only there
	}
	if style != "" {
		if err := moved.SetAPIStyle(style); err != nil {
			return false, err
		}
	}
	if base == "" && p.Style == config.Anthropic && moved.Style != config.Anthropic {
		address, query := cutQuery(moved.Base)
		moved.Base = address + "/v1" + query // which forStyle took off
	}
	moved.Base = forStyle(moved.Base, moved.APIStyle)
	unbound = away && p.Key != ""
	if away {
		moved.Key, moved.KeyCommand = "", ""
	}
	*p = moved
	return unbound, nil
}

func atOpenAI(base string) bool {
	vendor, _ := vendorAt(base)
	return vendor.Name == config.OpenAI
}

// FromEnvironment gives a config that has no provider the one that
// ANTHROPIC_AUTH_TOKEN, ANTHROPIC_API_KEY or OPENAI_API_KEY implies,
// and reports whether it did.
func FromEnvironment(c *config.Config, getenv func(string) string) bool {
	if len(c.Providers) > 0 {
		return false
	}
	for _, name := range []string{config.Anthropic, config.OpenAI} {
		preset, _ := presetNamed(name)
		hasToken := name == config.Anthropic && strings.TrimSpace(getenv(anthropicToken)) != ""
		if !hasToken && strings.TrimSpace(getenv(preset.KeyVariable)) == "" {
			continue
		}
		// A bad URL stays as it is, for Open to report.
		p := config.Provider{Name: name, Base: strings.TrimSpace(getenv(strings.ToUpper(name) + "_BASE_URL"))}
		p.Base = Base(p)
		_ = p.SetAPIStyle(name) // both names are styles
		p.Base = forStyle(p.Base, p.APIStyle)
		c.Providers, c.CurrentProvider = []config.Provider{p}, name
		return true
	}
	return false
}
