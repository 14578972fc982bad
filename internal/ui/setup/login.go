package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"cell/internal/app"
	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// Login asks for a new key for the current provider, and saves the first one that the
// service does not refuse. With no provider, it is [Run].
func Login(ctx context.Context, a *app.App, in *os.File, out io.Writer) error {
	p := a.Config().Current()
	if p == nil {
		return Run(ctx, a, in, out)
	}
	if a.Providers.KeyState(*p) == "key_command" {
		return fmt.Errorf("%s gets its key from key_command: sign in with the program that it runs", p.Name)
	}
	v := &interview{console: console{ctx, in, out}, app: a, provider: *p}
	v.say("Paste an API key for %s (%s). It is stored encrypted. Ctrl+D leaves.",
		p.Name, provider.Redact(provider.Base(*p)))
	for v.key == "" {
		if err := v.askWorkingKey(); err != nil {
			fmt.Fprintln(out)
			if errors.Is(err, io.EOF) {
				return errors.New("no key was saved")
			}
			return err
		}
	}
	if err := a.Editor.Update(*p, provider.Edit{Key: v.key}); err != nil {
		return err
	}
	v.say("The key for %s is saved. For another service, use /provide.", p.Name)
	return nil
}

// askWorkingKey leaves v.key empty if the service refuses the answer.
func (v *interview) askWorkingKey() (err error) {
	v.key, err = v.secret("Key (hidden)")
	if err != nil || v.key == "" {
		return err
	}
	_, err = v.listModels()
	if err == nil || v.ctx.Err() != nil {
		return v.ctx.Err()
	}
	v.say("%s", text.Excerpt(untrusted.Line(err.Error()), maxShown))
	refusal, ok := errors.AsType[*llm.Error](err)
	if ok && refusal.Status == http.StatusUnauthorized {
		v.key = ""
	} else {
		v.say("The key could not be checked.")
	}
	return nil
}
