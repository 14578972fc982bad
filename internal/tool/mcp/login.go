package mcp

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cell/internal/state/config"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
	"cell/internal/tool/mcp/oauth"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Login signs the person in to a server, in their browser. It tells them the
// address through show as soon as it is known, and waits until they are done.
func (t *Tool) Login(ctx context.Context, name string, show func(text string)) error {
	s, err := t.find(name)
	if err != nil {
		return err
	}
	settings, hide, err := s.signInSettings()
	if err != nil {
		return err
	}
	challenge, err := s.challenge(ctx)
	if err != nil {
		return fmt.Errorf("the MCP server %s failed: %w", name, err)
	}
	err = t.options.SignIns.Account(settings.URL).Login(ctx, settings.OAuth, challenge, func(address string) {
		show("to sign in to " + name + ", open this address:\n" + address)
		if err := t.options.browse(ctx, address); err != nil {
			show("no browser was opened: " + err.Error())
		}
	})
	switch {
	case ctx.Err() != nil && err != nil:
		return context.Cause(ctx)
	case err != nil:
		return hidden{err, "not signed in to " + name + ": " + hide.Replace(err.Error())}
	}
	s.close() // its session belongs to whoever opened it
	return nil
}

// Logout forgets a server's tokens.
func (t *Tool) Logout(ctx context.Context, name string) error {
	s, err := t.find(name)
	if err != nil {
		return err
	}
	settings, _, err := s.dialer.expand(s.MCPServer)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	account := t.options.SignIns.Account(settings.URL)
	if !account.SignedIn() {
		return errors.New("you are not signed in to " + name)
	}
	s.close()
	return account.Logout(ctx)
}

// signInSettings returns the expanded settings of a server that can have a sign-in.
func (s *server) signInSettings() (config.MCPServer, *strings.Replacer, error) {
	settings, hide, err := s.dialer.expand(s.MCPServer)
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", s.name, err)
	case settings.Command != "":
		err = errors.New(s.name + ` is a program; only a server with a "url" has a sign-in`)
	case hasAuthorization(settings.Headers):
		err = errors.New(s.name + ` has an Authorization header in its settings; remove that to sign in`)
	}
	return settings, hide, err
}

func (s *server) signedIn() bool {
	settings, _, err := s.signInSettings()
	return err == nil && s.dialer.SignIns.Account(settings.URL).SignedIn()
}

// challenge calls the server without a token, to learn where it wants people to
// sign in. One that shows its tools to anyone gives no challenge.
func (s *server) challenge(ctx context.Context) (oauth.Challenge, error) {
	stranger := &server{Server: s.Server, name: s.name, dialer: s.dialer}
	stranger.dialer.SignIns = oauth.Store{}
	c, err := stranger.connect(ctx)
	if err == nil {
		_, err = within(ctx, s.limit(startLimit), func(ctx context.Context) ([]*sdk.Tool, error) {
			return c.listTools(ctx)
		})
		lastWords := c.close()
		if err != nil {
			err = c.explain(err, lastWords)
		}
	}
	if refusal, ok := errors.AsType[*unauthorised](err); ok {
		return refusal.challenge, nil
	}
	return nil, err
}

// browse opens an address with $BROWSER or the system's opener, and leaves it running.
func (o Options) browse(ctx context.Context, address string) (err error) {
	for _, command := range browsers(proc.Getenv(o.Environ, "BROWSER")) {
		words := strings.Fields(command)
		if _, err := exec.LookPath(command); err == nil || len(words) == 0 { // a path may have spaces
			words = []string{command}
		}
		program, missing := find(words[0], o.Dir, proc.Getenv(o.Environ, "PATH"))
		if missing != nil {
			err = fmt.Errorf("%q was not found; BROWSER can name a browser", words[0])
			continue
		}
		args := words[1:]
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "%s") }) {
			args = append(args, "%s")
		}
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "%s", address)
		}
		browser := exec.Command(program, args...)
		browser.Env = proc.Without(o.Environ, o.Secrets)
		err = browser.Start()
		if err == nil {
			go func() {
				defer crash.Guard(ctx)
				_ = browser.Wait() // the person has the address either way
			}()
			return nil
		}
	}
	return err
}

// browsers returns the commands to try. By custom, BROWSER is a list like PATH.
func browsers(variable string) []string {
	switch {
	case variable != "":
		return filepath.SplitList(variable)
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32 url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open", "wslview"}
}
