package vault

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"golang.org/x/crypto/argon2"

	"cell/internal/sys/store"
)

const keySize = 32

// recipe is everything that a key is derived from.
type recipe struct {
	password, salt string
	cost           cost
}

// unlock returns the envelope's key, having checked that it opens a secret.
func (v *Vault) unlock(e *envelope) ([]byte, error) {
	password, err := v.password(e)
	if err != nil {
		return nil, err
	}
	key := v.derive(recipe{password, string(e.Salt), e.cost()})
	if len(e.Secrets) == 0 {
		return key, nil
	}
	for _, sealed := range e.Secrets {
		if _, ok := sealed.open(key); ok {
			return key, nil
		}
	}
	if v.passphrase != "" {
		return nil, fmt.Errorf("wrong passphrase for %s: check %s", v.path, PassphraseVariable)
	}
	return nil, fmt.Errorf("%s does not open %s: %s", v.keyPath, v.path, keyFileAdvice(e))
}

func (v *Vault) derive(r recipe) []byte {
	v.mu.Lock()
	defer v.mu.Unlock()
	if key, ok := v.keys[r]; ok {
		return key
	}
	key := argon2.IDKey([]byte(r.password), []byte(r.salt), r.cost.Passes, r.cost.KiB, r.cost.Lanes, keySize)
	if r.cost.KiB >= fullCost().KiB {
		debug.FreeOSMemory() // otherwise the process keeps Argon2's memory for minutes
	}
	v.keys[r] = key
	return key
}

func (v *Vault) password(e *envelope) (string, error) {
	switch {
	case e.Source == fromPassphrase && v.passphrase == "":
		return "", fmt.Errorf("%s is locked with a passphrase: set %s", v.path, PassphraseVariable)
	case e.Source == fromKeyFile && v.passphrase != "":
		return "", fmt.Errorf("%s is locked with .key, not a passphrase: unset %s", v.path, PassphraseVariable)
	case v.passphrase != "":
		return v.passphrase, nil
	}
	text, err := os.ReadFile(v.keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing: %s", v.keyPath, keyFileAdvice(e))
	} else if err != nil {
		return "", err
	}
	password, err := base64.StdEncoding.DecodeString(string(trim(text)))
	if err != nil || len(password) != keySize {
		return "", fmt.Errorf("%s is damaged: restore it, or move it and .crypt away and store the keys again", v.keyPath)
	}
	return string(password), nil
}

func keyFileAdvice(e *envelope) string {
	const advice = "restore the vault's own .key, or move .crypt away and store the keys again"
	if e.Source == "" {
		return "set " + PassphraseVariable + " if the vault has a passphrase; otherwise " + advice
	}
	return advice
}

// ensureKeyFile makes the key file if it is needed and missing. The caller holds
// the vault's lock.
func (v *Vault) ensureKeyFile() error {
	if v.passphrase != "" {
		return nil
	}
	if _, err := os.Stat(v.keyPath); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return store.WriteFile(v.keyPath, base64.StdEncoding.AppendEncode(nil, random(keySize)))
}
