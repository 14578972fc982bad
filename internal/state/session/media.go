package session

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// mediaStore is a folder of attachments, each named by its hash.
type mediaStore string

func mediaBeside(transcript string) mediaStore {
	dir := filepath.Dir(transcript)
	if filepath.Base(dir) == savedFolder { // an archive shares its session's
		dir = filepath.Dir(dir)
	}
	return mediaStore(filepath.Join(dir, "media"))
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s mediaStore) path(hash string) string {
	return filepath.Join(string(s), filepath.Base(hash))
}

// save stores the attachments before any line names them.
func (s mediaStore) save(messages []*chat.Message) error {
	for _, m := range messages {
		for i := range m.Media {
			media := &m.Media[i]
			if media.Hash == "" {
				media.Hash = hash(media.Data)
			}
			if _, err := os.Stat(s.path(media.Hash)); err == nil {
				continue
			}
			if err := store.WriteFile(s.path(media.Hash), media.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

// load fills in the attachments. One that is missing or damaged is left out,
// since it would fail every later request.
func (s mediaStore) load(messages []*chat.Message) (warnings []string) {
	for _, m := range messages {
		kept := m.Media[:0]
		for _, media := range m.Media {
			if media.Data == nil {
				media.Data, _ = os.ReadFile(s.path(media.Hash))
				if hash(media.Data) != media.Hash {
					warnings = append(warnings, fmt.Sprintf("the attachment %s is missing or damaged", s.path(media.Hash)))
					m.Content += "\n[the attachment was lost]"
					continue
				}
			}
			kept = append(kept, media)
		}
		m.Media = kept
	}
	return warnings
}
