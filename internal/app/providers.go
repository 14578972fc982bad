package app

import (
	"cmp"
	"fmt"
	"slices"

	"cell/internal/model/provider"
	"cell/internal/state/config"
)

// entry returns c's entry for p, and adds it if need be: a provider that the
// environment implies is not on disk until something about it changes.
func entry(c *config.Config, p config.Provider) *config.Provider {
	if c.Provider(p.Name) == nil {
		c.Providers = append(c.Providers, p)
	}
	return c.Provider(p.Name)
}

// SelectProvider makes p the current provider, and adds it if it is new.
func (a *App) SelectProvider(p config.Provider) error {
	was := a.Config().Current()
	return a.Change(func(c *config.Config) error {
		if c.Select(entry(c, p).Name); was == nil || was.Name != p.Name {
			c.CurrentModel = "" // on disk, it may be that of a provider from the environment
		}
		return nil
	})
}

// SelectModel chooses a model of p's, an API style, or both.
func (a *App) SelectModel(p config.Provider, model, style string) error {
	return a.Change(func(c *config.Config) error {
		// With no providers on disk, the environment goes on deciding.
		if len(c.Providers) > 0 || style != "" {
			if _, err := provider.Move(entry(c, p), "", style); err != nil {
				return err
			}
			c.Select(p.Name)
		}
		c.CurrentModel = cmp.Or(model, c.CurrentModel)
		return nil
	})
}

// SetWindow sets the context window of a model of p's. Zero leaves it to be found out.
func (a *App) SetWindow(p config.Provider, model string, tokens int) error {
	return a.Change(func(c *config.Config) error {
		if tokens > 0 || c.Provider(p.Name) != nil {
			entry(c, p).SetWindow(model, tokens)
		}
		return nil
	})
}

// AddProvider adds and selects p, with a key unless that is empty.
func (a *App) AddProvider(p config.Provider, key string) error {
	err := a.changeWith(func(c *config.Config) error {
		if err := checkFree(c, p.Name); err != nil {
			return err
		}
		a.bindKey(entry(c, p), key)
		c.CurrentProvider, c.CurrentModel = p.Name, ""
		return nil
	}, func() error { return a.storeKey(p.Name, key) })
	if err == nil {
		a.lendKey(p.Name, key)
	}
	return err
}

// ProviderEdit is a change to a provider. What is empty or nil stays as it is.
type ProviderEdit struct {
	Name, Base, Style, Key string
	Proxy                  *string
}

// UpdateProvider changes p. It refuses during a turn, since a turn
// reads its key afresh for each request, and would send a new host's to the old.
func (a *App) UpdateProvider(p config.Provider, edit ProviderEdit) error {
	release, err := a.claim("/provide update")
	if err != nil {
		return err
	}
	defer release()

	name, carried := cmp.Or(edit.Name, p.Name), false
	from, to := provider.VaultID(p.Name), provider.VaultID(name)
	err = a.changeWith(func(c *config.Config) error {
		e := entry(c, p)
		if carried = name != p.Name && !a.options.NoSave; name != p.Name {
			if err := rename(c, e, name, carried); err != nil {
				return err
			}
		}
		if edit.Proxy != nil {
			e.Proxy = *edit.Proxy
		}
		_, err := provider.Move(e, edit.Base, edit.Style)
		a.bindKey(e, edit.Key)
		return err
	}, func() error {
		switch err := a.storeKey(name, edit.Key); {
		case err != nil || !carried:
			return err
		case edit.Key != "":
			return a.Vault.Delete(from)
		}
		return a.Vault.Rename(from, to)
	})
	if err == nil {
		a.Providers.CarryKey(p, name)
		a.lendKey(name, edit.Key)
	}
	return err
}

// rename also changes what refers to p, and if asked, to its vault entry.
func rename(c *config.Config, p *config.Provider, name string, vaultToo bool) error {
	if err := checkFree(c, name); err != nil {
		return err
	}
	for _, reference := range []*string{&c.CurrentProvider, &c.CompactProvider} {
		if *reference == p.Name {
			*reference = name
		}
	}
	for i := range c.Providers {
		if vaultToo && c.Providers[i].Key == provider.VaultID(p.Name) {
			c.Providers[i].Key = provider.VaultID(name)
		}
	}
	p.Base, p.Name = provider.Base(*p), name // an empty base goes by the name
	return nil
}

// RemoveProvider deletes p, and its stored key unless another provider uses that.
func (a *App) RemoveProvider(p config.Provider) error {
	release, err := a.claim("/provide rm")
	if err != nil {
		return err
	}
	defer release()

	id, shared := provider.VaultID(p.Name), false
	err = a.changeWith(func(c *config.Config) error {
		current := c.Current() != nil && c.Current().Name == p.Name
		c.Providers = slices.DeleteFunc(c.Providers, func(q config.Provider) bool { return q.Name == p.Name })
		if current {
			if c.CurrentProvider, c.CurrentModel = "", ""; len(c.Providers) > 0 {
				c.CurrentProvider = c.Providers[0].Name
			}
		}
		if c.CompactProvider == p.Name {
			c.CompactProvider, c.CompactModel = "", ""
		}
		shared = slices.ContainsFunc(c.Providers, func(q config.Provider) bool { return q.Key == id })
		return nil
	}, func() error {
		if shared {
			return nil
		}
		return a.Vault.Delete(id)
	})
	if err == nil {
		a.Providers.UseKey(p.Name, "")
	}
	return err
}

func checkFree(c *config.Config, name string) error {
	if c.Provider(name) != nil {
		return fmt.Errorf("there is already a provider %q: choose another name, or use /provide update", name)
	}
	return nil
}

// A key is bound and stored, or under --no-save lent for this run. An empty one
// changes nothing.

func (a *App) bindKey(p *config.Provider, key string) {
	if key != "" && !a.options.NoSave {
		p.Key = provider.VaultID(p.Name)
	}
}

func (a *App) storeKey(name, key string) error {
	if key == "" {
		return nil
	}
	return a.Vault.Set(provider.VaultID(name), key)
}

func (a *App) lendKey(name, key string) {
	if key != "" && a.options.NoSave {
		a.Providers.UseKey(name, key)
	}
}
