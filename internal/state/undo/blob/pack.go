package blob

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sort"

	"cell/internal/sys/heap"
)

// A pack is a file that never changes once it has its name. Numbers are big-endian.
//
//	frames  one zstd frame for each blob
//	index   for each blob, in order of sum: the sum, its frame's offset (8 bytes) and length (4)
//	fanout  for each value of a sum's first BITS bits: how many blobs have that value or less (4)
//	footer  the number of blobs (4), BITS (4), the CRC-32 of the index (4),
//	        the CRC-32 of the fanout and those three numbers (4), and packMagic
const (
	packSuffix = ".pack"
	packMagic  = "cellblb1"
	entrySize  = len(Sum{}) + 8 + 4
	footerSize = 16 + len(packMagic)

	maxFanoutBits = 20
	// An index of up to this many entries is kept in memory. A larger one is read a bucket at a time.
	residentEntries = 512
)

// entry says where in a pack a blob is.
type entry struct {
	sum    Sum
	offset int64
	length uint32
}

func (e entry) appendTo(index []byte) []byte {
	index = append(index, e.sum[:]...)
	index = binary.BigEndian.AppendUint64(index, uint64(e.offset))
	return binary.BigEndian.AppendUint32(index, e.length)
}

func entryAt(index []byte, i int) entry {
	raw := index[i*entrySize:]
	return entry{Sum(raw), int64(binary.BigEndian.Uint64(raw[32:])), binary.BigEndian.Uint32(raw[40:])}
}

// bucketOf returns the first bits of sum.
func bucketOf(sum Sum, bits uint32) int { return int(binary.BigEndian.Uint32(sum[:]) >> (32 - bits)) }

// pack is an open pack. It is safe for concurrent use.
type pack struct {
	file     *os.File
	size     int64
	count    int
	bits     uint32
	fanout   []byte
	indexAt  int64
	indexCRC uint32
	resident []byte // the whole index, if it is small
}

func openPack(path string) (*pack, error) {
	// Unlike os.Open, this lets a merge delete the pack on Windows while it is open here.
	file, err := os.OpenInRoot(filepath.Split(path))
	if err != nil {
		return nil, err
	}
	p := &pack{file: file}
	if err := p.readTail(); err != nil {
		p.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *pack) close() { _ = p.file.Close() } // it was only read

// readTail reads and checks the footer, the fanout and a small index.
func (p *pack) readTail() error {
	info, err := p.file.Stat()
	if err != nil {
		return err
	}
	p.size = info.Size()
	footerAt := p.size - int64(footerSize)
	footer, err := p.read(footerAt, int64(footerSize))
	if err != nil {
		return err
	}
	p.count = int(binary.BigEndian.Uint32(footer))
	p.bits = binary.BigEndian.Uint32(footer[4:])
	p.indexCRC = binary.BigEndian.Uint32(footer[8:])
	if string(footer[16:]) != packMagic || p.bits > maxFanoutBits {
		return ErrDamaged
	}
	fanoutSize := int64(4) << p.bits
	p.indexAt = footerAt - fanoutSize - int64(p.count)*int64(entrySize)
	p.fanout, err = p.read(footerAt-fanoutSize, fanoutSize)
	if err != nil {
		return err
	}
	crc := crc32.Update(crc32.ChecksumIEEE(p.fanout), crc32.IEEETable, footer[:12])
	if crc != binary.BigEndian.Uint32(footer[12:]) {
		return ErrDamaged
	}
	if p.count <= residentEntries {
		p.resident, err = p.index()
	}
	return err
}

// read returns a part of the file. The bounds come from the file itself, so it checks them.
func (p *pack) read(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || offset > p.size-length {
		return nil, ErrDamaged
	}
	heap.MakeRoom(int(length))
	data := make([]byte, length)
	_, err := p.file.ReadAt(data, offset)
	return data, err
}

func (p *pack) frame(e entry) ([]byte, error) { return p.read(e.offset, int64(e.length)) }

// index reads and checks the whole index.
func (p *pack) index() ([]byte, error) {
	index, err := p.read(p.indexAt, int64(p.count)*int64(entrySize))
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(index) != p.indexCRC {
		return nil, ErrDamaged
	}
	return index, nil
}

// entries lists every blob, in order of sum.
func (p *pack) entries() ([]entry, error) {
	index, err := p.index()
	if err != nil {
		return nil, err
	}
	entries := make([]entry, p.count)
	for i := range entries {
		entries[i] = entryAt(index, i)
	}
	return entries, nil
}

// find looks a blob up, with at most one read.
func (p *pack) find(sum Sum) (e entry, found bool, err error) {
	index := p.resident
	if index == nil {
		index, err = p.bucket(bucketOf(sum, p.bits))
		if err != nil {
			return entry{}, false, err
		}
	}
	i, found := sort.Find(len(index)/entrySize, func(i int) int {
		return bytes.Compare(sum[:], index[i*entrySize:][:len(sum)])
	})
	if !found {
		return entry{}, false, nil
	}
	return entryAt(index, i), true, nil
}

// bucket reads the part of the index whose sums start with the bits n.
func (p *pack) bucket(n int) ([]byte, error) {
	var first int64
	if n > 0 {
		first = int64(binary.BigEndian.Uint32(p.fanout[4*(n-1):]))
	}
	end := int64(binary.BigEndian.Uint32(p.fanout[4*n:]))
	return p.read(p.indexAt+first*int64(entrySize), (end-first)*int64(entrySize))
}
