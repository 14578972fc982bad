package blob

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// shelf is the packs of a folder, open for reading.
type shelf struct {
	loaded  bool
	packs   map[string]*pack // by path
	damaged []string         // the paths of packs that could not be understood
}

// load opens the packs that are new in dir, and closes those that are gone.
func (s *shelf) load(dir string) error {
	for {
		vanished, err := s.loadOnce(dir)
		if err != nil || !vanished {
			s.loaded = err == nil
			return err
		}
	}
}

// loadOnce reports whether a listed pack vanished. It was then merged into one that the listing may lack.
func (s *shelf) loadOnce(dir string) (vanished bool, err error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	old := shelf{packs: s.packs}
	defer old.close()
	s.packs, s.damaged = map[string]*pack{}, nil
	for _, file := range files {
		if !file.Type().IsRegular() || !strings.HasSuffix(file.Name(), packSuffix) {
			continue
		}
		path := filepath.Join(dir, file.Name())
		p := old.packs[path]
		delete(old.packs, path)
		if p != nil {
			s.packs[path] = p
			continue
		}
		p, err := openPack(path)
		switch {
		case err == nil:
			s.packs[path] = p
		case errors.Is(err, fs.ErrNotExist):
			vanished = true
		case errors.Is(err, ErrDamaged):
			s.damaged = append(s.damaged, path)
		default:
			return false, err
		}
	}
	return vanished, nil
}

func (s *shelf) close() {
	for _, p := range s.packs {
		p.close()
	}
	*s = shelf{}
}

// has reports whether some pack lists a blob. One that cannot be read does not count.
func (s *shelf) has(sum Sum) bool {
	for _, p := range s.packs {
		_, found, _ := p.find(sum)
		if found {
			return true
		}
	}
	return false
}

// get returns the content of the first sound copy of a blob.
func (s *shelf) get(sum Sum, c codec) ([]byte, error) {
	failure := fs.ErrNotExist
	if len(s.damaged) > 0 {
		failure = ErrDamaged
	}
	for _, p := range s.packs {
		e, found, err := p.find(sum)
		if found {
			var data []byte
			data, err = p.content(e, c)
			if err == nil {
				return data, nil
			}
		}
		if err != nil {
			failure = err
		}
	}
	return nil, failure
}

// content reads, expands and verifies a blob.
func (p *pack) content(e entry, c codec) ([]byte, error) {
	frame, err := p.frame(e)
	if err != nil {
		return nil, err
	}
	return c.expand(frame, e.sum)
}
