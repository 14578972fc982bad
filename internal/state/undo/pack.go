package undo

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"cell/internal/sys/store"
)

// blob says where a content is kept.
type blob struct {
	Sum    string `json:"sha256,omitempty"`
	Pack   string `json:"pack,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Size   int64  `json:"size,omitempty"`
}

func sum(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}

// packs keeps contents end to end, one file for each batch, so that a snapshot
// of thousands of files costs one sync.
type packs struct {
	dir   string
	known map[string]blob // by sum
	bytes int64

	file  *os.File // the batch being written, if any
	out   *bufio.Writer
	batch map[string]blob
	size  int64
	err   error
}

// keep returns st with the place of its content, which is safe once flush succeeds.
func (p *packs) keep(st state, data []byte) state {
	if len(data) == 0 || p.err != nil {
		return st
	}
	if b, ok := p.known[st.Sum]; ok {
		st.blob = b
		return st
	}
	if p.file == nil {
		p.file, p.err = os.OpenFile(filepath.Join(p.dir, rand.Text()[:12]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
		if p.err != nil {
			return st
		}
		p.out, p.batch, p.size = bufio.NewWriterSize(p.file, 64<<10), map[string]blob{}, 0
	}
	if _, ok := p.batch[st.Sum]; !ok {
		p.batch[st.Sum] = blob{st.Sum, filepath.Base(p.file.Name()), p.size, int64(len(data))}
		_, p.err = p.out.Write(data)
		p.size += int64(len(data))
	}
	st.blob = p.batch[st.Sum]
	return st
}

func (p *packs) flush() error {
	err := p.err
	if p.file != nil {
		if err = errors.Join(err, p.out.Flush(), p.file.Sync(), p.file.Close()); err != nil {
			os.Remove(p.file.Name())
		} else {
			maps.Copy(p.known, p.batch)
			p.bytes += p.size
		}
	}
	p.file, p.out, p.batch, p.err = nil, nil, nil, nil
	return err
}

func (p *packs) read(b blob) ([]byte, error) {
	if b.Size <= 0 {
		return nil, nil
	}
	f, err := os.Open(filepath.Join(p.dir, b.Pack))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, min(b.Size, maxFile))
	if _, err := f.ReadAt(data, b.Offset); err != nil || sum(data) != b.Sum {
		return nil, fmt.Errorf("its copy in %s is damaged", f.Name())
	}
	return data, nil
}

// sizes returns the size of each pack.
func (p *packs) sizes() map[string]int64 {
	sizes := map[string]int64{}
	entries, _ := os.ReadDir(p.dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			sizes[e.Name()] = info.Size()
		}
	}
	return sizes
}
