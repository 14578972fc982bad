package blob

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cell/internal/sys/store"
)

const (
	draftSuffix = ".tmp"
	draftBuffer = 256 << 10
	// bucketEntries is about how many entries of an index share a bucket of its fanout.
	bucketEntries = 16
)

// draftFile is what a draft needs of an [os.File]. Tests supply one that fails.
type draftFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

func createFile(path string) (draftFile, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, store.FileMode)
}

// draft is a pack that is being written. No other Store sees it until it is finished.
type draft struct {
	path    string
	file    draftFile
	entries map[Sum]entry
	written int64  // bytes in the file
	buffer  []byte // bytes that follow them
}

// has reports whether the draft, which may be nil, holds a blob.
func (d *draft) has(sum Sum) bool {
	if d == nil {
		return false
	}
	_, found := d.entries[sum]
	return found
}

// add appends a blob's frame. If it fails, the draft holds what it held before.
func (d *draft) add(sum Sum, frame []byte) error {
	e := entry{sum, d.written + int64(len(d.buffer)), uint32(len(frame))}
	if len(d.buffer)+len(frame) <= draftBuffer {
		d.buffer = append(d.buffer, frame...)
	} else if err := d.write(frame); err != nil {
		return err
	}
	d.entries[sum] = e
	return nil
}

// write moves the buffer to the file, followed by more.
func (d *draft) write(more []byte) error {
	_, err := d.file.WriteAt(d.buffer, d.written)
	if err == nil {
		_, err = d.file.WriteAt(more, d.written+int64(len(d.buffer)))
	}
	if err != nil {
		_ = d.file.Truncate(d.written) // gives the space back; finish cuts the file to length anyway
		return err
	}
	d.written += int64(len(d.buffer) + len(more))
	d.buffer = d.buffer[:0]
	return nil
}

func (d *draft) frame(sum Sum) ([]byte, error) {
	e := d.entries[sum]
	frame := make([]byte, e.length)
	if e.offset >= d.written {
		copy(frame, d.buffer[e.offset-d.written:])
		return frame, nil
	}
	_, err := d.file.ReadAt(frame, e.offset)
	return frame, err
}

// tail returns the index, the fanout and the footer.
func (d *draft) tail() []byte {
	entries := slices.SortedFunc(maps.Values(d.entries), func(a, b entry) int {
		return bytes.Compare(a.sum[:], b.sum[:])
	})
	fanoutBits := uint32(min(bits.Len(uint(len(entries)/bucketEntries)), maxFanoutBits))
	counts := make([]uint32, 1<<fanoutBits)
	tail := make([]byte, 0, len(entries)*entrySize+4*len(counts)+footerSize)
	for _, e := range entries {
		tail = e.appendTo(tail)
		counts[bucketOf(e.sum, fanoutBits)]++
	}
	indexSize := len(tail)
	var total uint32
	for _, count := range counts {
		total += count
		tail = binary.BigEndian.AppendUint32(tail, total)
	}
	tail = binary.BigEndian.AppendUint32(tail, total)
	tail = binary.BigEndian.AppendUint32(tail, fanoutBits)
	tail = binary.BigEndian.AppendUint32(tail, crc32.ChecksumIEEE(tail[:indexSize]))
	tail = binary.BigEndian.AppendUint32(tail, crc32.ChecksumIEEE(tail[indexSize:]))
	return append(tail, packMagic...)
}

// finish makes the draft a durable pack and returns its size. The draft is used up, even after an error.
func (d *draft) finish() (size int64, err error) {
	defer d.discard()
	if len(d.entries) == 0 {
		return 0, nil
	}
	if err := d.write(d.tail()); err != nil {
		return 0, err
	}
	if err := d.file.Truncate(d.written); err != nil {
		return 0, err
	}
	if err := d.file.Sync(); err != nil {
		return 0, err
	}
	if err := d.file.Close(); err != nil {
		return 0, err
	}
	if err := store.Rename(d.path, strings.TrimSuffix(d.path, draftSuffix)+packSuffix); err != nil {
		return 0, err
	}
	// The pack stays even if this fails: it is whole, and another process may already rely on it.
	return d.written, syncFolder(filepath.Dir(d.path))
}

// discard removes the draft's file. If that fails, the next collection does it.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.path)
}

// syncFolder makes the names in dir survive a loss of power.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
