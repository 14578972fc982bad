package gitstate

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

func newHash(idSize int) hash.Hash {
	if idSize == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// editIndex returns the index file old, which was written at the given time, with the edits made.
func editIndex(old []byte, written int64, edits []edit, idSize int, root string) ([]byte, error) {
	var entries []indexEntry
	edited := map[raw]bool{}
	for _, change := range edits {
		edited[change.Name] = true
		for _, e := range entriesOf(change.Name, change.After, idSize) {
			e.stat = statIfSame(filepath.Join(root, string(e.path)), e)
			entries = append(entries, e)
		}
	}
	err := scanIndex(old, idSize, func(e indexEntry) {
		// Git compares the content of a file that is as new as the index. A newer index must not hide that need.
		if int64(binary.BigEndian.Uint32(e.stat[8:])) >= written/1e9 {
			e.stat = statIfSame(filepath.Join(root, string(e.path)), e)
		}
		if !edited[raw(e.path)] {
			entries = append(entries, e)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b indexEntry) int {
		return cmp.Or(bytes.Compare(a.path, b.path), cmp.Compare(a.flags&flagStage, b.flags&flagStage))
	})
	return encodeIndex(entries, idSize), nil
}

// statIfSame returns the file system's data for an entry if the file at path has exactly its content. Without that
// data, some commands (git merge --abort, for one) take the file for changed until git status has been run.
func statIfSame(path string, e indexEntry) []byte {
	s := stampOf(path)
	if e.flags&flagStage != 0 || s.size > maxBlob {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	sum := newHash(len(e.id))
	fmt.Fprintf(sum, "blob %d\x00", s.size)
	if _, err := io.CopyN(sum, file, s.size); err != nil || !bytes.Equal(sum.Sum(nil), e.id) {
		return nil
	}
	var stat []byte
	for _, field := range []int64{
		s.changed / 1e9, s.changed % 1e9, s.modified / 1e9, s.modified % 1e9,
		int64(s.device), int64(s.inode), int64(e.mode), int64(s.user), int64(s.group), s.size,
	} {
		stat = binary.BigEndian.AppendUint32(stat, uint32(field))
	}
	return stat
}

// encodeIndex writes an index file without the optional extensions, which are caches that git makes again.
func encodeIndex(entries []indexEntry, idSize int) []byte {
	const versionAt = 7
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(entries)))
	sparse := false
	for _, e := range entries {
		start := len(data)
		data = append(data, make([]byte, statSize)...)
		copy(data[start:], e.stat)
		binary.BigEndian.PutUint32(data[start+modeAt:], e.mode)
		data = append(data, e.id...)
		flags := e.flags | uint16(min(len(e.path), flagLength))
		if e.extended == 0 {
			data = binary.BigEndian.AppendUint16(data, flags)
		} else {
			data[versionAt] = 3
			data = binary.BigEndian.AppendUint16(data, flags|flagExtended)
			data = binary.BigEndian.AppendUint16(data, e.extended)
		}
		data = append(data, e.path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
		sparse = sparse || e.mode == modeFolder
	}
	if sparse {
		data = append(data, "sdir\x00\x00\x00\x00"...)
	}
	sum := newHash(idSize)
	sum.Write(data)
	return sum.Sum(data)
}
