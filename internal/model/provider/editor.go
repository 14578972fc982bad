package provider

import (
	"cmp"
	"fmt"
	"slices"

	"cell/internal/state/config"
	"cell/internal/state/settings"
	"cell/internal/state/vault"
)

// Editor changes the providers in the settings, and their keys with them.
type Editor struct {
	Pool     *Pool
	Settings *settings.Settings
	Vault    *vault.Vault
}

// entryFor returns c's entry for p, and adds it if need be: a provider that the
// environment implies is not on disk until something about it changes.
func entryFor(c *config.Config, p config.Provider) *config.Provider {
	if c.Provider(p.Name) == nil {
		c.Providers = append(c.Providers, p)
	}
	return c.Provider(p.Name)
}

// Select makes p the current provider, and adds it if it is new.
func (ed Editor) Select(p config.Provider) error {
	was := ed.Settings.Config().Current()
	return ed.Settings.Change(func(c *config.Config) error {
		c.Select(entryFor(c, p).Name)
		if was == nil || was.Name != p.Name {
			c.CurrentModel = "" // on disk, it may be that of a provider from the environment
		}
		return nil
	})
}

// SelectModel chooses a model of p's, an API style, or both.
func (ed Editor) SelectModel(p config.Provider, model, style string) error {
	return ed.Settings.Change(func(c *config.Config) error {
		// With no providers on disk, the environment goes on deciding.
		if len(c.Providers) > 0 || style != "" {
			if _, err := Move(entryFor(c, p), "", style); err != nil {
				return err
			}
			c.Select(p.Name)
		}
		c.CurrentModel = cmp.Or(model, c.CurrentModel)
		return nil
	})
}

// SetWindow sets the context window of a model of p's. Zero leaves it to be found out.
func (ed Editor) SetWindow(p config.Provider, model string, tokens int) error {
	return ed.Settings.Change(func(c *config.Config) error {
		if tokens > 0 || c.Provider(p.Name) != nil {
			entryFor(c, p).SetWindow(model, tokens)
		}
		return nil
	})
}

// Add adds and selects p, with a key unless that is empty.
func (ed Editor) Add(p config.Provider, key string) error {
	err := ed.Settings.ChangeThen(func(c *config.Config) error {
		if err := checkFree(c, p.Name); err != nil {
			return err
		}
		ed.bindKey(entryFor(c, p), key)
		c.CurrentProvider, c.CurrentModel = p.Name, ""
		return nil
	}, func() error { return ed.storeKey(p.Name, key) })
	if err == nil {
		ed.lendKey(p.Name, key)
	}
	return err
}

// Edit is a change to a provider. What is empty or nil stays as it is.
type Edit struct {
	Name, Base, Style, Key string
	Proxy                  *string
}

// Update changes p. No turn may be running, since a turn
// reads its key afresh for each request, and would send a new host's to the old.
func (ed Editor) Update(p config.Provider, edit Edit) error {
	name := cmp.Or(edit.Name, p.Name)
	carried := name != p.Name && ed.Settings.Saves()
	from, to := VaultID(p.Name), VaultID(name)
	err := ed.Settings.ChangeThen(func(c *config.Config) error {
		e := entryFor(c, p)
		if name != p.Name {
			if err := rename(c, e, name, carried); err != nil {
				return err
			}
		}
		if edit.Proxy != nil {
			e.Proxy = *edit.Proxy
		}
		_, err := Move(e, edit.Base, edit.Style)
		ed.bindKey(e, edit.Key)
		return err
	}, func() error {
		switch err := ed.storeKey(name, edit.Key); {
		case err != nil || !carried:
			return err
		case edit.Key != "":
			return ed.Vault.Delete(from)
		}
		return ed.Vault.Rename(from, to)
	})
	if err == nil {
		ed.Pool.CarryKey(p, name)
		ed.lendKey(name, edit.Key)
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
		if vaultToo && c.Providers[i].Key == VaultID(p.Name) {
			c.Providers[i].Key = VaultID(name)
		}
	}
	p.Base, p.Name = Base(*p), name // an empty base goes by the name
	return nil
}

// Remove deletes p, and its stored key unless another provider uses that.
func (ed Editor) Remove(p config.Provider) error {
	id, shared := VaultID(p.Name), false
	err := ed.Settings.ChangeThen(func(c *config.Config) error {
		current := c.Current() != nil && c.Current().Name == p.Name
		c.Providers = slices.DeleteFunc(c.Providers, func(q config.Provider) bool { return q.Name == p.Name })
		if current {
			c.CurrentProvider, c.CurrentModel = "", ""
			if len(c.Providers) > 0 {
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
		return ed.Vault.Delete(id)
	})
	if err == nil {
		ed.Pool.UseKey(p.Name, "")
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

func (ed Editor) bindKey(p *config.Provider, key string) {
	if key != "" && ed.Settings.Saves() {
		p.Key = VaultID(p.Name)
	}
}

func (ed Editor) storeKey(name, key string) error {
	if key == "" {
		return nil
	}
	return ed.Vault.Set(VaultID(name), key)
}

func (ed Editor) lendKey(name, key string) {
	if key != "" && !ed.Settings.Saves() {
		ed.Pool.UseKey(name, key)
	}
}
