package cli

import (
	"context"
	"fmt"
	"os"

	"cell/internal/model/provider"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/ui/acp"
)

func warnOnStderr(text string) { fmt.Fprintln(os.Stderr, "cell:", untrusted.Printable(text)) }

// serveEditor keeps stdout for the protocol.
func serveEditor(ctx context.Context, f *flags, version string) error {
	host, _, err := start(f, os.Stderr, warnOnStderr)
	if err != nil {
		return err
	}
	defer host.Close()
	return acp.Serve(ctx, acp.Options{
		In: os.Stdin, Out: os.Stdout, Errors: os.Stderr, Version: version, Host: host, App: f.appOptions,
		Config: func() (*config.Config, error) {
			// An editor keeps cell running for days, so each session reads the file afresh.
			fresh, _, err := config.Load(host.Root)
			if err != nil {
				return nil, err
			}
			setup := f.setup
			setup.Getenv = os.Getenv
			if _, err := setup.Apply(fresh); err != nil {
				return nil, err
			}
			provider.FromEnvironment(fresh, os.Getenv)
			return fresh, f.applyPreferences(fresh)
		},
	})
}
