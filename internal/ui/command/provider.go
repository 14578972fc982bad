package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/model/provider"
	"cell/internal/state/config"
	"cell/internal/sys/text"
)

const (
	addUsage    = "add STYLE:URL [key:K] [proxy:URL] [name:N]"
	updateUsage = "update NAME [base:[STYLE:]URL] [key:K] [proxy:URL] [name:N]"
	hidden      = "***"
)

func providerCommands() []Command {
	return []Command{
		{Name: "/provides", Summary: "list providers, and where their keys come from", run: listProviders},
		{
			Name: "/provide", Usage: "NAME | " + addUsage + " | " + updateUsage + " | rm NAME",
			Summary: "select, add, change or remove a provider", run: provide, complete: completeProvide,
		},
	}
}

// Redact hides the keys and URL passwords in a command, even a mistyped one, so
// that it can be kept in a history. A message comes back as it is.
func Redact(line string) string {
	if (input.Input{Words: line}).Kind() != input.Command {
		return line
	}
	const value = `("[^"]*"|'[^']*'|\S+)`
	secret := regexp.MustCompile(`(?i)(key[:=]\s*)` + value + `|(proxy[:=]\s*)` + value + `|://\S+@`)
	return secret.ReplaceAllStringFunc(line, func(match string) string {
		groups := secret.FindStringSubmatch(match)
		if groups[1] != "" {
			return groups[1] + hidden
		}
		return groups[3] + provider.Redact(match[len(groups[3]):])
	})
}

func listProviders(c *call) error {
	cfg := c.app.Config()
	if len(cfg.Providers) == 0 {
		c.printf("no providers; use /provide %s", addUsage)
	}
	c.showProviders(cfg.Providers...)
	return nil
}

func (c *call) showProviders(providers ...config.Provider) {
	var rows [][]string
	for _, p := range providers {
		row := []string{
			mark(p.Name == c.app.Config().Current().Name, "*") + " " + p.Name,
			p.APIStyle, provider.Redact(provider.Base(p)), "key: " + c.app.Providers.KeyState(p),
		}
		if p.Proxy != "" {
			row = append(row, "proxy: "+provider.Redact(p.Proxy))
		}
		rows = append(rows, row)
	}
	c.table(rows)
}

func provide(c *call) error {
	verb := c.arg(0)
	switch {
	case verb == "":
		return listProviders(c)
	case verb == "add" && len(c.args) > 1:
		return addProvider(c)
	case verb == "update" && len(c.args) > 2:
		return updateProvider(c)
	case verb == "rm" && len(c.args) == 2:
		p, err := c.provider(c.arg(1))
		if err == nil {
			err = c.app.Session().Hold("/provide rm", func() error { return c.app.Editor.Remove(p) })
		}
		if err == nil {
			c.printf("removed %s", p.Name)
		}
		return err
	case len(c.args) > 1 || isVerb(verb):
		return errUsage
	}
	p, err := c.provider(c.arg(0))
	if err != nil && slices.Contains(presetNames(), c.arg(0)) {
		p, err = provider.New(c.arg(0), "", "")
	}
	if err == nil {
		err = c.app.Editor.Select(p)
	}
	if err == nil {
		c.showProviders(p)
	}
	return err
}

func isVerb(word string) bool { return word == "add" || word == "update" || word == "rm" }

// provider finds one by name. Its error leaves out the word, which may be a
// misplaced key.
func (c *call) provider(name string) (config.Provider, error) {
	p := c.app.Config().Provider(name)
	if p != nil {
		return *p, nil
	}
	return config.Provider{}, fmt.Errorf("no provider has that name (there are: %s); /provide add makes one",
		cmp.Or(strings.Join(providerNames(c.app), ", "), "none"))
}

func addProvider(c *call) error {
	style, base := cutStyle(c.arg(1))
	if style == "" || base == "" {
		return errors.New("give STYLE:URL first, where STYLE is openai, openai-chat, openai-responses or anthropic")
	}
	edit, err := parseEdit(c.args[2:], "key", "proxy", "name")
	if err != nil {
		return err
	}
	p, err := provider.New(edit.Name, base, style)
	if err != nil {
		return err
	}
	p.Name = cmp.Or(edit.Name, c.app.Config().FreeName(p.Name))
	if edit.Proxy != nil {
		p.Proxy = *edit.Proxy
	}
	if err := c.app.Editor.Add(p, edit.Key); err != nil {
		return err
	}
	p = *c.app.Config().Provider(p.Name)
	c.showProviders(p)
	if models, err := c.app.Providers.Models(c.ctx, p); err != nil {
		c.app.Warn("the provider was added, but cell could not " + err.Error())
	} else {
		c.printf("it lists %s; see /models", text.Count(len(models), "model"))
	}
	return nil
}

func updateProvider(c *call) error {
	old, err := c.provider(c.arg(1))
	if err != nil {
		return err
	}
	edit, err := parseEdit(c.args[2:], "base", "key", "proxy", "name")
	if err != nil {
		return err
	}
	err = c.app.Session().Hold("/provide update", func() error { return c.app.Editor.Update(old, edit) })
	if err != nil {
		return err
	}
	p := *c.app.Config().Provider(cmp.Or(edit.Name, old.Name))
	if old.KeyCommand != "" && p.KeyCommand == "" {
		c.app.Warn(provider.CommandUnbound(p.Name))
	}
	if old.Key != "" && p.Key == "" && edit.Key == "" {
		c.app.Warn(fmt.Sprintf("%s moved to another host, so its stored key is unbound: "+
			"give one with /provide update %[1]s key:K", p.Name))
	}
	c.showProviders(p)
	return nil
}

// parseEdit reads words of the form option:value. Its errors quote none of them.
func parseEdit(words []string, options ...string) (edit provider.Edit, err error) {
	for _, word := range words {
		option, value, found := strings.Cut(word, ":")
		value = strings.TrimSpace(value)
		switch {
		case !found || !slices.Contains(options, option):
			err = fmt.Errorf("the options are %s:, each with its value and no space between", strings.Join(options, ":, "))
		case value == hidden || strings.Contains(value, hidden+"@"):
			err = fmt.Errorf("the history hides the secret in %s: type it again", option)
		case option == "proxy":
			edit.Proxy = &value
			if value != "" {
				_, err = provider.ParseProxy(value)
			}
		case value == "" || strings.ContainsFunc(value, unicode.IsControl):
			err = fmt.Errorf("%s: needs one line of text straight after the colon", option)
		case option == "key":
			edit.Key = value
		case option == "base":
			edit.Style, edit.Base = cutStyle(value)
		case strings.Contains(value, ":") || strings.ContainsFunc(value, unicode.IsSpace) || isVerb(value):
			err = errors.New("a provider's name has no colons or spaces, and is not add, update or rm")
		default:
			edit.Name = value
		}
		if err != nil {
			return edit, err
		}
	}
	return edit, nil
}

// cutStyle splits [STYLE:]URL.
func cutStyle(s string) (style, url string) {
	if style, url, ok := strings.Cut(s, ":"); ok && new(config.Provider).SetAPIStyle(style) == nil {
		return style, url
	}
	return "", s
}

func providerNames(a *app.App) (names []string) {
	for _, p := range a.Config().Providers {
		names = append(names, p.Name)
	}
	return names
}

func presetNames() (names []string) {
	for _, preset := range provider.Presets() {
		names = append(names, preset.Name)
	}
	return names
}

func completeProvide(a *app.App, args []string) []string {
	switch {
	case len(args) == 0:
		names := slices.Concat(providerNames(a), presetNames(), []string{"add", "update", "rm"})
		return slices.Compact(slices.Sorted(slices.Values(names)))
	case args[0] == "add" && len(args) == 1:
		return []string{"anthropic:", "openai:", "openai-chat:", "openai-responses:"}
	case args[0] == "add":
		return []string{"key:", "name:", "proxy:"}
	case isVerb(args[0]) && len(args) == 1:
		return providerNames(a)
	case args[0] == "update":
		return []string{"base:", "key:", "name:", "proxy:"}
	}
	return nil
}
