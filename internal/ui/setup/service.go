package setup

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"cell/internal/model/provider"
)

func (v *interview) askService() error {
	presets := provider.Presets()
	byDefault := ""
	v.say("\nWhich service runs your model?")
	for i, preset := range presets {
		if preset.Local {
			preset.Title += " (local)"
		}
		v.item(i+1, preset.Title)
		p, _ := provider.New(preset.Name, "", "")
		if byDefault == "" && v.app.Providers.KeyState(p) == "$"+preset.KeyVariable {
			byDefault = strconv.Itoa(i + 1)
		}
	}
	v.item(len(presets)+1, "Another URL")

	err := v.ask("Service", cmp.Or(byDefault, "1"), func(answer string) (err error) {
		at, ok := numbered(answer, len(presets)+1)
		if !ok {
			at = slices.IndexFunc(presets, func(p provider.Preset) bool {
				return strings.EqualFold(answer, p.Name) || strings.EqualFold(answer, p.Title)
			})
		}
		switch {
		case at == len(presets):
			return nil
		case at >= 0:
			v.preset = presets[at]
			return v.setAddress(v.preset.Base)
		case strings.ContainsAny(answer, ".:"):
			return v.setAddress(answer)
		}
		return fmt.Errorf("type a number from 1 to %d, a name or a URL", len(presets)+1)
	})
	if err == nil && (v.preset.Local || v.provider.Base == "") {
		return v.askAddress()
	}
	return err
}

func (v *interview) askAddress() error {
	if v.preset.Local {
		v.say("\nWhere does it listen? Give a port or a URL.")
	} else {
		v.say("\nWhat is its URL? Most end in /v1. For an Anthropic-style API, end it in /v1/messages.")
	}
	shown := provider.Redact(v.provider.Base)
	return v.ask("URL", shown, func(answer string) error {
		switch answer {
		case "":
			return errors.New("type a URL, such as https://host/v1")
		case shown:
			return nil
		}
		return v.setAddress(answer)
	})
}

// setAddress takes a URL as people paste it, or for a local server only a port.
func (v *interview) setAddress(address string) error {
	if port, err := strconv.Atoi(strings.TrimPrefix(address, ":")); err == nil {
		u, err := url.Parse(v.provider.Base)
		switch {
		case err != nil || !v.preset.Local:
			return errors.New("give the host too, as in localhost:8080/v1")
		case port < 1 || port > 65535:
			return errors.New("a port is a number from 1 to 65535")
		}
		u.Host = net.JoinHostPort(u.Hostname(), strconv.Itoa(port))
		address = u.String()
	}
	p, err := provider.New(v.preset.Name, address, "")
	if err != nil {
		return err
	}
	if u, err := url.Parse(p.Base); err == nil && u.Path == "" && v.preset.Local && p.APIStyle == v.preset.APIStyle {
		u.Path = "/v1"
		p.Base = u.String()
	}
	v.provider = p
	return nil
}

func (v *interview) askKey() (err error) {
	state := v.app.Providers.KeyState(v.provider)
	switch {
	case state != "none":
		v.say("\nPaste an API key, or press Enter to use this one: %s.", state)
	case v.preset.Local:
		v.say("\nA local server seldom needs an API key. Press Enter to skip.")
	default:
		v.say("\nPaste your API key, or press Enter to skip. It is stored encrypted.")
	}
	v.key, err = v.secret("Key (hidden)")
	return err
}
