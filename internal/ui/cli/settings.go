package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/state/config"
)

// setsUp reports whether a flag changes the provider or the model.
func (f *flags) setsUp() bool {
	return slices.ContainsFunc([]string{"provider", "base", "api-style", "proxy", "key", "model"}, f.given)
}

// apply changes cfg as the flags say, and saves what is to be saved. Nothing is
// saved unless every flag is good.
func (f *flags) apply(host *app.Host, cfg *config.Config) (notes []string, err error) {
	setup := f.setup
	setup.Getenv, setup.BindKey = os.Getenv, f.given("key") && !f.app.NoSave
	notes, err = setup.Apply(cfg)
	if err != nil {
		return nil, err
	}
	if err := f.applyPreferences(cfg); err != nil {
		return nil, err
	}
	var storeKey func() error
	if f.given("key") {
		storeKey, err = f.applyKey(host, cfg)
		if err != nil {
			return nil, err
		}
	}
	// One script must not change the mode or the prompt of every later run.
	preferences := f.app.Interactive && slices.ContainsFunc([]string{"think", "system", "sandbox"}, f.given)
	if f.app.NoSave || !f.setsUp() && !preferences {
		return notes, nil
	}
	return notes, config.UpdateThen(host.Root, func(stored *config.Config) error {
		if _, err := setup.Apply(stored); err != nil || !preferences {
			return err
		}
		return f.applyPreferences(stored)
	}, storeKey)
}

func (f *flags) applyPreferences(cfg *config.Config) (err error) {
	if f.given("think") {
		cfg.Think, err = chat.ParseThink(f.think)
		if err != nil {
			return err
		}
	}
	if f.given("system") {
		cfg.System = f.system
	}
	if f.given("sandbox") {
		mode, err := chat.ParseMode(f.sandbox)
		if err != nil {
			return err
		}
		cfg.SetMode(mode)
	}
	return nil
}

// applyKey reads the key, and returns a function that stores it. Under --no-save
// the key is used for this run only.
func (f *flags) applyKey(host *app.Host, cfg *config.Config) (store func() error, err error) {
	provider.FromEnvironment(cfg, os.Getenv)
	p := cfg.Current()
	if p == nil {
		return nil, provider.ErrNone
	}
	key := f.key
	if key == "-" {
		key, err = askKey(p.Name)
		if err != nil {
			return nil, err
		}
	}
	key = strings.TrimSpace(key)
	if key == "" {
		return nil, errors.New("the key is empty")
	}
	if f.app.NoSave {
		host.Providers.UseKey(p.Name, key)
		return nil, nil
	}
	return func() error { return host.Vault.Set(p.Key, key) }, nil
}

// askKey reads a key without echo, or from a pipe the first line, leaving the
// rest for the message.
func askKey(name string) (string, error) {
	if !isTerminal(os.Stdin) {
		var key string
		if _, err := fmt.Fscanln(os.Stdin, &key); err != nil {
			return "", fmt.Errorf("--key -: the first line of stdin must be the key: %w", err)
		}
		return key, nil
	}
	fmt.Fprintf(os.Stderr, "API key for %s: ", name)
	defer fmt.Fprintln(os.Stderr)
	key, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(key), err
}
