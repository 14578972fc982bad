package app

import (
	"io"
	"sync"

	"cell/internal/model/provider"
	"cell/internal/safety/jail"
	"cell/internal/state/config"
	"cell/internal/state/notice"
	"cell/internal/state/session"
	"cell/internal/state/trust"
	"cell/internal/state/usage"
	"cell/internal/state/vault"
	"cell/internal/sys/proc"
	"cell/internal/sys/store"
	"cell/internal/team"
	"cell/internal/team/view"
)

// Host is what all the sessions of one process share.
type Host struct {
	Version   string // cell's own
	Root      string // the data root
	Home      string
	Log       *store.Log
	Vault     *vault.Vault
	Providers *provider.Pool
	Usage     *usage.Ledger
	Sessions  session.Store
	Bus       *notice.Bus
	Environ   []string
	// Jail says which jail this machine has. The first call probes it.
	Jail func() jail.Status

	// Jobs that run at the same time share these.
	leases team.Leases
	views  view.Group

	trusted trust.Run // by --trust, or by /trust under --no-save
}

// NewHost opens a data root. Keys, proxies and the passphrase come from environ,
// not from the process. The log's lines also go to mirror, unless it is nil.
func NewHost(root, home string, environ []string, cfg *config.Config, mirror io.Writer) *Host {
	getenv := func(name string) string { return proc.Getenv(environ, name) }
	keys := vault.New(root, getenv(vault.PassphraseVariable))
	log, sessions := store.OpenLog(root, cfg.LogMaxLines, mirror), session.NewStore(root)
	providers := provider.NewPool(keys, getenv)
	providers.Place = provider.Place{Root: root, Home: home, Environ: environ}
	return &Host{
		Root: root, Home: home, Environ: environ,
		Log:       log,
		Vault:     keys,
		Providers: providers,
		Usage:     usage.NewLedger(root),
		Sessions:  sessions,
		Bus:       notice.NewBus(sessions, log),
		Jail:      sync.OnceValue(func() jail.Status { return jail.Probe(environ) }),
	}
}

// Close is for after every [App] has closed.
func (h *Host) Close() { h.Log.Close() }
