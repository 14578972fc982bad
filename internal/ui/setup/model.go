package setup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/model/provider"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

const (
	menuSize = 15
	maxShown = 300 // bytes of a server's text
)

func (v *interview) askModel() error {
	for v.model == "" {
		names, err := v.listModels()
		switch {
		case v.ctx.Err() != nil:
			return v.ctx.Err()
		case err == nil:
			return v.pickModel(names)
		}
		v.say("%s", text.Excerpt(untrusted.Line(err.Error()), maxShown))
		if err := v.mend(); err != nil {
			return err
		}
	}
	return nil
}

func (v *interview) listModels() (names []string, err error) {
	v.say("\nAsking %s for its models…", provider.Redact(v.provider.Base))
	v.app.Providers.UseKey(v.provider.Name, v.key)
	defer v.app.Providers.UseKey(v.provider.Name, "")
	models, err := v.app.Providers.Models(v.ctx, v.provider)
	switch {
	case err != nil:
		// Unwrapping drops the provider's name, which the person has not seen yet.
		return nil, fmt.Errorf("that failed: %w", cmp.Or(errors.Unwrap(err), err))
	case len(models) == 0:
		return nil, errors.New("it lists no models; load one there, and try again")
	}
	for _, m := range models {
		names = append(names, m.ID)
	}
	return names, nil
}

// mend offers the ways on when there is no list.
func (v *interview) mend() error {
	choice, err := v.choose("What now", "Try again", "Change the URL", "Change the key",
		"Type a model's name", "Choose another service")
	if err != nil {
		return err
	}
	was := v.provider.Base
	switch choice {
	case 1:
		// A key is never sent to an address other than the one it was given for.
		if err := v.askAddress(); err != nil || v.key == "" || v.provider.Base == was {
			return err
		}
		return v.askKey()
	case 2:
		return v.askKey()
	case 3:
		return v.ask("Model", v.preset.Model, func(answer string) error {
			v.model = answer
			if answer == "" {
				return errors.New("type the name that the service knows it by")
			}
			return nil
		})
	case 4:
		*v = interview{console: v.console, app: v.app}
		if err := v.askService(); err != nil {
			return err
		}
		return v.askKey()
	}
	return nil
}

// pickModel takes a number from the latest menu, a name, or words that narrow the menu.
func (v *interview) pickModel(names []string) error {
	// The default comes first, where a long list cannot hide it.
	first := slices.Index(names, cmp.Or(v.app.Config().CurrentModel, v.preset.Model))
	if first > 0 {
		names = slices.Concat(names[first:first+1], names[:first], names[first+1:])
	}
	for matches := names; v.model == ""; {
		menu := matches[:min(len(matches), menuSize)]
		for i, name := range menu {
			v.item(i+1, text.Excerpt(name, maxShown))
		}
		more := len(matches) - len(menu)
		if more > 0 {
			v.say("…and %d more. Type part of a name to search.", more)
		}
		err := v.ask("Model", "1", func(answer string) error {
			if at, ok := numbered(answer, len(menu)); ok {
				v.model = menu[at]
				return nil
			}
			if slices.Contains(names, answer) {
				v.model = answer
				return nil
			}
			matches = containing(names, answer)
			if len(matches) == 0 {
				return fmt.Errorf("no model matches; type a number from 1 to %d, or part of a name", len(menu))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// containing returns the names that have every word of the query, in any case.
func containing(names []string, query string) []string {
	words := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = strings.ToLower(name)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	})
}
