package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"

	"cell/internal/sys/store"
)

const (
	cppVersion = 2 // cell.cpp's format, which records neither the cost nor the key's source
	version    = 3

	fromPassphrase = "passphrase"
	fromKeyFile    = "keyfile"

	gcmNonceSize = 12
)

// envelope is the file .crypt.
type envelope struct {
	Version int            `json:"version"`
	KDF     string         `json:"kdf"`
	Cost    cost           `json:"cost,omitzero"`
	Source  string         `json:"source,omitempty"`
	AEAD    string         `json:"aead,omitempty"`
	Salt    []byte         `json:"salt"`
	Secrets map[string]box `json:"secrets"`
}

// cost is Argon2id's parameters.
type cost struct {
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"memory_kib"`
	Lanes  uint8  `json:"lanes"`
}

func fullCost() cost    { return cost{Passes: 3, KiB: 256 << 10, Lanes: 1} }
func minimalCost() cost { return cost{Passes: 1, KiB: 8, Lanes: 1} }

// sane reports whether the cost is in a range that cannot take all memory, or hours,
// as a damaged file's could.
func (c cost) sane() bool {
	return 1 <= c.Passes && c.Passes <= 16 && 8 <= c.KiB && c.KiB <= 1<<20 && c.Lanes >= 1
}

func newEnvelope(passphrase bool) *envelope {
	e := &envelope{
		Version: version, KDF: "argon2id", Cost: minimalCost(), Source: fromKeyFile,
		AEAD: "aes256gcm", Salt: random(16), Secrets: map[string]box{},
	}
	if passphrase {
		e.Cost, e.Source = fullCost(), fromPassphrase
	}
	return e
}

// parse reads the file's content. An empty file is an envelope with no secrets.
func parse(path string, data []byte) (*envelope, error) {
	e := new(envelope)
	data = trim(data)
	if len(data) == 0 {
		return e, nil
	}
	err := json.Unmarshal(data, e)
	if err := store.CheckVersion(path, e.Version, version); err != nil {
		return nil, err
	}
	const advice = "restore it, or move it away and store the keys again"
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w): %s", path, err, advice)
	case e.Version < cppVersion:
		return nil, fmt.Errorf("%s has format version %d, which cell cannot read: move it away and store the keys again",
			path, e.Version)
	case len(e.Secrets) > 0 && (len(e.Salt) == 0 || e.KDF != "argon2id" || !e.cost().sane()):
		return nil, fmt.Errorf("%s is damaged (bad key parameters): %s", path, advice)
	}
	return e, nil
}

// trim removes what an editor may add around a file's text.
func trim(data []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
}

func (e *envelope) cost() cost {
	if e.Version == cppVersion {
		return fullCost()
	}
	return e.Cost
}

func (e *envelope) encode() ([]byte, error) {
	data, err := json.MarshalIndent(e, "", "  ")
	return append(data, '\n'), err
}

// box is one sealed secret.
type box struct {
	Nonce []byte `json:"nonce"`
	Text  []byte `json:"ct"` // ends with the tag
}

func seal(key []byte, secret string) box {
	nonce := random(gcmNonceSize)
	return box{Nonce: nonce, Text: newGCM(key).Seal(nil, nonce, []byte(secret), nil)}
}

// open decrypts the secret. The nonce's size says which cipher was used, since
// cell.cpp does not always name it.
func (b box) open(key []byte) (string, bool) {
	var aead cipher.AEAD
	switch len(b.Nonce) {
	case gcmNonceSize:
		aead = newGCM(key)
	case chacha20poly1305.NonceSizeX:
		aead, _ = chacha20poly1305.NewX(key) // fails only on a key's size
	default:
		return "", false
	}
	secret, err := aead.Open(nil, b.Nonce, b.Text, nil)
	return string(secret), err == nil
}

func newGCM(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key) // fails only on a key's size
	aead, _ := cipher.NewGCM(block)
	return aead
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}
