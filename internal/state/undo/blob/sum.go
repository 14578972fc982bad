package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Sum names a blob: it is the SHA-256 of its content.
type Sum [sha256.Size]byte

// Of returns the name of data.
func Of(data []byte) Sum { return sha256.Sum256(data) }

// String returns the sum in hexadecimal.
func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// MarshalText writes the sum in hexadecimal.
func (s Sum) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(s) {
		return fmt.Errorf("%.80q is not a SHA-256 in hexadecimal", text)
	}
	copy(s[:], raw)
	return nil
}
