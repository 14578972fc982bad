// Package vault keeps API keys encrypted in the data root.
//
// The file .crypt is an envelope of named secrets, each sealed on its own under
// one key. Argon2id derives that key from a passphrase or, without one, from the
// random bytes in .key. Names are in the clear, so only reading or adding a
// secret needs the key. Every call reads the file afresh, and every change is
// made under a lock, so processes can share a vault.
package vault

import (
	"fmt"
	"path/filepath"
	"sync"

	"cell/internal/sys/store"
)

// PassphraseVariable is the environment variable that holds the passphrase.
const PassphraseVariable = "CELL_VAULT_PASSPHRASE"

// Vault is safe for concurrent use.
type Vault struct {
	path, keyPath string
	passphrase    string

	mu   sync.Mutex // held while deriving, so that it happens once
	keys map[recipe][]byte
}

// New returns the vault of a data root, and touches nothing. With an empty
// passphrase it uses the key file.
func New(root, passphrase string) *Vault {
	return &Vault{
		path:       filepath.Join(root, ".crypt"),
		keyPath:    filepath.Join(root, ".key"),
		passphrase: passphrase,
		keys:       map[recipe][]byte{},
	}
}

// Get returns a secret, and whether there is one of that name.
func (v *Vault) Get(name string) (string, bool, error) {
	e, err := v.read()
	if err != nil {
		return "", false, err
	}
	sealed, ok := e.Secrets[name]
	if !ok {
		return "", false, nil
	}
	key, err := v.unlock(e)
	if err != nil {
		return "", false, err
	}
	secret, ok := sealed.open(key)
	if !ok {
		return "", false, v.damaged(name)
	}
	return secret, true, nil
}

// Has reports whether there is a secret of that name. It derives no key. A vault
// that cannot be read has none; [Vault.Get] says why.
func (v *Vault) Has(name string) bool {
	e, err := v.read()
	if err != nil {
		return false
	}
	_, ok := e.Secrets[name]
	return ok
}

// Set stores a secret. It turns a vault of cell.cpp's into cell's own format,
// and keeps the original as .crypt.v2.
func (v *Vault) Set(name, secret string) error {
	return store.Update(v.path, func(old []byte) ([]byte, error) {
		e, err := parse(v.path, old)
		if err != nil {
			return nil, err
		}
		if e.Version == cppVersion || len(e.Secrets) == 0 {
			e, err = v.renew(e, old)
			if err != nil {
				return nil, err
			}
		}
		key, err := v.unlock(e)
		if err != nil {
			return nil, err
		}
		e.Secrets[name] = seal(key, secret)
		return e.encode()
	})
}

// Delete removes a secret, if there is one. It derives no key.
func (v *Vault) Delete(name string) error {
	return v.move(name, func(*envelope, box) {})
}

// Rename gives a secret, if there is one, another name, and replaces any secret
// that had it. It derives no key.
func (v *Vault) Rename(from, to string) error {
	return v.move(from, func(e *envelope, b box) { e.Secrets[to] = b })
}

// move takes a secret out of the envelope and hands it to place.
func (v *Vault) move(name string, place func(*envelope, box)) error {
	return store.Update(v.path, func(old []byte) ([]byte, error) {
		e, err := parse(v.path, old)
		if err != nil {
			return nil, err
		}
		sealed, ok := e.Secrets[name]
		if !ok {
			return old, nil
		}
		delete(e.Secrets, name)
		place(e, sealed)
		return e.encode()
	})
}

// renew returns a new envelope with the secrets of old, whose file holds data.
func (v *Vault) renew(old *envelope, data []byte) (*envelope, error) {
	e := newEnvelope(v.passphrase != "")
	if len(old.Secrets) == 0 {
		return e, v.ensureKeyFile()
	}
	oldKey, err := v.unlock(old)
	if err != nil {
		return nil, err
	}
	if v.passphrase != "" {
		e.Salt = old.Salt // the cost is the same too, which spares a second derivation
	}
	key, err := v.unlock(e)
	if err != nil {
		return nil, err
	}
	for name, sealed := range old.Secrets {
		secret, ok := sealed.open(oldKey)
		if !ok {
			return nil, v.damaged(name)
		}
		e.Secrets[name] = seal(key, secret)
	}
	return e, store.WriteFile(v.path+".v2", data)
}

func (v *Vault) read() (*envelope, error) {
	data, err := store.ReadFile(v.path)
	if err != nil {
		return nil, err
	}
	return parse(v.path, data)
}

func (v *Vault) damaged(name string) error {
	return fmt.Errorf("%s: the entry %q is damaged: remove it, and store that key again", v.path, name)
}
