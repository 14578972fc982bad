package gitstate

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// The index file's format is described in gitformat-index(5).
const (
	statSize = 40 // of the file system's data that starts an entry
	modeAt   = 24 // where the mode is within it

	flagExtended = 0x4000
	flagStage    = 0x3000
	flagLength   = 0x0fff

	skipWorktree = 0x4000 // among the extended flags

	modeSubmodule = 0o160000
	modeFolder    = 0o040000 // only in a sparse index
)

var (
	errBadIndex   = errors.New("the index is damaged")
	errSplitIndex = errors.New("the index is split")
)

// indexEntry is one stage of one path.
type indexEntry struct {
	path, id        []byte
	stat            []byte // nil if unknown
	mode            uint32
	flags, extended uint16 // flags has neither the path's length nor flagExtended
}

// appendTo adds the entry to its path's value in a table. It leaves out what a mere refresh changes.
func (e *indexEntry) appendTo(value []byte) []byte {
	value = binary.BigEndian.AppendUint32(value, e.mode)
	value = binary.BigEndian.AppendUint16(value, e.flags)
	value = binary.BigEndian.AppendUint16(value, e.extended)
	return append(value, e.id...)
}

// entriesOf reverses appendTo.
func entriesOf(path, value raw, idSize int) []indexEntry {
	var entries []indexEntry
	for data := []byte(value); len(data) >= 8+idSize; data = data[8+idSize:] {
		entries = append(entries, indexEntry{
			path: []byte(path), id: data[8 : 8+idSize], mode: binary.BigEndian.Uint32(data),
			flags: binary.BigEndian.Uint16(data[4:]), extended: binary.BigEndian.Uint16(data[6:]),
		})
	}
	return entries
}

// stagedIDs returns the objects of a path's value, and those of them that the repository must have: a partial clone
// may lack what is outside its sparse checkout.
func stagedIDs(value raw, idSize int) (all, required []string) {
	for _, e := range entriesOf("", value, idSize) {
		if e.mode == modeSubmodule {
			continue
		}
		all = append(all, hex.EncodeToString(e.id))
		if e.extended&skipWorktree == 0 {
			required = append(required, hex.EncodeToString(e.id))
		}
	}
	return all, required
}

// stagedBy returns the objects that edits to the index stage.
func stagedBy(edits []edit, idSize int) []string {
	var ids []string
	for _, e := range edits {
		all, _ := stagedIDs(e.After, idSize)
		ids = append(ids, all...)
	}
	return ids
}

// scanIndex visits the entries of an index file in order. An empty file stands for a missing one.
func scanIndex(data []byte, idSize int, visit func(indexEntry)) error {
	if len(data) == 0 {
		return nil
	}
	if len(data) < 12+idSize || string(data[:4]) != "DIRC" {
		return errBadIndex
	}
	version := binary.BigEndian.Uint32(data[4:])
	if version < 2 || version > 4 {
		return fmt.Errorf("the index has the unknown version %d", version)
	}
	rest := data[12 : len(data)-idSize]
	var previous []byte
	for range binary.BigEndian.Uint32(data[8:]) {
		entry, size := parseEntry(rest, previous, version, idSize)
		if size == 0 || size > len(rest) {
			return errBadIndex
		}
		visit(entry)
		previous, rest = entry.path, rest[size:]
	}
	return checkExtensions(rest)
}

// parseEntry returns the entry that starts data and its size, which is zero if it is damaged.
func parseEntry(data, previous []byte, version uint32, idSize int) (indexEntry, int) {
	at := statSize + idSize
	if len(data) < at+4 {
		return indexEntry{}, 0
	}
	flags := binary.BigEndian.Uint16(data[at:])
	e := indexEntry{
		stat: data[:statSize], id: data[statSize:at], mode: binary.BigEndian.Uint32(data[modeAt:]),
		flags: flags &^ (flagLength | flagExtended),
	}
	at += 2
	if flags&flagExtended != 0 {
		e.extended = binary.BigEndian.Uint16(data[at:])
		at += 2
	}
	// Version 4 says how many bytes to drop from the previous path, and then what to add.
	dropped := -1
	for more := version == 4; more; at++ {
		if at == len(data) || dropped > len(previous) {
			return e, 0
		}
		dropped = (dropped+1)<<7 | int(data[at]&0x7f)
		more = data[at]&0x80 != 0
	}
	length := bytes.IndexByte(data[at:], 0)
	if length < 0 || dropped > len(previous) {
		return e, 0
	}
	e.path = data[at : at+length]
	if version == 4 {
		e.path = slices.Concat(previous[:len(previous)-dropped], e.path)
		return e, at + length + 1
	}
	return e, (at + length + 8) &^ 7
}

// checkExtensions refuses an extension without which the entries would be misread.
func checkExtensions(data []byte) error {
	for len(data) >= 8 {
		name, size := string(data[:4]), int64(binary.BigEndian.Uint32(data[4:]))
		optional := name[0] >= 'A' && name[0] <= 'Z'
		switch {
		case size > int64(len(data)-8):
			return errBadIndex
		case name == "link":
			return errSplitIndex
		case !optional && name != "sdir":
			return fmt.Errorf("the index has the unknown extension %q", name)
		}
		data = data[8+size:]
	}
	return nil
}

// scanPaths visits each path of an index file with its value in a table. The value is valid only during the visit.
func scanPaths(data []byte, idSize int, visit func(path, value []byte)) error {
	var path, value []byte
	err := scanIndex(data, idSize, func(e indexEntry) {
		if len(value) > 0 && !bytes.Equal(e.path, path) {
			visit(path, value)
			value = value[:0]
		}
		path, value = e.path, e.appendTo(value)
	})
	if len(value) > 0 {
		visit(path, value)
	}
	return err
}
