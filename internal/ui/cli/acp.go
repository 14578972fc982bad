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

// serveEditor keeps stdout for the protocol.
func serveEditor(ctx context.Context, f *flags, version string) error {
	warn := func(text string) { fmt.Fprintln(os.Stderr, "cell:", untrusted.Printable(text)) }
	host, cfg, err := start(f, os.Stderr, warn)
	if err != nil {
		return err
	}
	defer host.Close()
	return acp.Serve(ctx, acp.Options{
		In: os.Stdin, Out: os.Stdout, Errors: os.Stderr, Version: version, Host: host, App: f.appOptions,
		Config: func() (*config.Config, error) {
			if f.setsUp() {
				return cfg, nil
			}
			// An editor keeps cell running for days, so each session reads the file afresh.
			fresh, _, err := config.Load(host.Root)
			if err != nil {
				return nil, err
			}
			provider.FromEnvironment(fresh, os.Getenv)
			return fresh, f.applyPreferences(fresh)
		},
	})
}
