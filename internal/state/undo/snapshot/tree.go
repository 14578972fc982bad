package snapshot

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"cell/internal/state/undo/blob"
)

// Tree is one folder of a snapshot. It is read from the store when first needed,
// and never changes. One goroutine at a time may use it.
type Tree struct {
	Sum blob.Sum

	blobs  *blob.Store
	loaded bool

	changed int64  // the folder's change time, or zero if its entries may have changed since
	rules   uint32 // the fingerprint of the rules that chose the opaque entries
	count   int64  // entries, at any depth
	bytes   int64  // copied, at any depth
	entries []entry
}

type entry struct {
	name string
	State
	changed int64 // the change time, or zero if the content may have changed since
	tree    *Tree // of a folder
}

// Open returns the snapshot with that sum.
func Open(blobs *blob.Store, sum blob.Sum) *Tree { return &Tree{Sum: sum, blobs: blobs} }

func (t *Tree) find(name string) (*entry, bool) {
	i, found := slices.BinarySearchFunc(t.entries, name, func(e entry, name string) int { return cmp.Compare(e.name, name) })
	if !found {
		return nil, false
	}
	return &t.entries[i], true
}

// Lookup returns the state of a relative path with forward slashes. known is false
// if the path is inside something opaque.
func (t *Tree) Lookup(rel string) (st State, known bool) {
	e, known := t.lookup(rel)
	return e.State, known
}

func (t *Tree) lookup(rel string) (_ entry, known bool) {
	if t.load() != nil {
		return entry{}, false
	}
	name, rest, deeper := strings.Cut(rel, "/")
	e, found := t.find(name)
	switch {
	case rel == ".":
		return entry{State: State{Kind: Folder}, tree: t}, true
	case !found:
		return entry{}, true
	case !deeper:
		return *e, true
	case e.Kind == Folder:
		return e.tree.lookup(rest)
	}
	return entry{}, e.Kind != Opaque
}

// Opaques calls visit for all that is opaque below a relative path.
func (t *Tree) Opaques(rel string, visit func(rel string, st State)) {
	if e, _ := t.lookup(rel); e.tree != nil {
		e.tree.opaques(rel, visit)
	}
}

func (t *Tree) opaques(rel string, visit func(string, State)) {
	if t.load() != nil {
		return
	}
	for i := range t.entries {
		switch e := &t.entries[i]; e.Kind {
		case Opaque:
			visit(below(rel, e.name), e.State)
		case Folder:
			e.tree.opaques(below(rel, e.name), visit)
		}
	}
}

func below(rel, name string) string {
	if rel == "." {
		return name
	}
	return rel + "/" + name
}

// Blobs calls keep for every blob of the snapshot, but skips the folders in seen,
// and adds to them.
func (t *Tree) Blobs(seen map[blob.Sum]bool, keep func(blob.Sum)) error {
	if seen[t.Sum] {
		return nil
	}
	seen[t.Sum] = true
	keep(t.Sum)
	err := t.load()
	for _, e := range t.entries {
		if e.Copied() {
			keep(e.Sum)
		} else if e.Kind == Folder {
			err = cmp.Or(err, e.tree.Blobs(seen, keep))
		}
	}
	return err
}

// A listing is stored as a version byte, four numbers, and then its entries.
// Numbers are varints, and a text is its length and its bytes.
const listingVersion = 1

func (t *Tree) encode() []byte {
	out := append(make([]byte, 0, 32+96*len(t.entries)), listingVersion)
	numbers := func(values ...int64) {
		for _, v := range values {
			out = binary.AppendVarint(out, v)
		}
	}
	texts := func(values ...string) {
		for _, v := range values {
			out = append(binary.AppendVarint(out, int64(len(v))), v...)
		}
	}
	numbers(t.changed, int64(t.rules), t.count, t.bytes)
	for i := range t.entries {
		e := &t.entries[i]
		texts(e.name, string(e.Kind), string(e.Why))
		numbers(int64(e.Mode), e.Size, e.Modified, e.changed, int64(e.ID.Inode), e.ID.Born)
		out = append(out, e.Sum[:]...)
	}
	return out
}

func (t *Tree) load() error {
	if t.loaded {
		return nil
	}
	data, err := t.blobs.Get(t.Sum)
	if err != nil {
		return err
	}
	d := decoder{data: data, text: string(data)}
	if d.take(1) != string(rune(listingVersion)) {
		return errListing
	}
	t.changed, t.rules, t.count, t.bytes = d.number(), uint32(d.number()), d.number(), d.number()
	entries := make([]entry, 0, len(data)/80+1)
	for d.at < len(data) && !d.failed {
		e := entry{name: d.word()}
		e.Kind, e.Why = Kind(d.word()), Reason(d.word())
		e.Mode, e.Size, e.Modified, e.changed = fs.FileMode(d.number()), d.number(), d.number(), d.number()
		e.ID = ID{uint64(d.number()), d.number()}
		copy(e.Sum[:], d.take(int64(len(e.Sum))))
		if e.Kind == Folder {
			e.tree = Open(t.blobs, e.Sum)
		}
		entries = append(entries, e)
	}
	if d.failed {
		return errListing
	}
	t.entries, t.loaded = entries, true
	return nil
}

var errListing = errors.New("a stored listing of a folder is damaged, or from a later cell")

type decoder struct {
	data   []byte
	text   string // the same, for the entries to share
	at     int
	failed bool
}

func (d *decoder) number() int64 {
	value, n := binary.Varint(d.data[d.at:])
	d.failed = d.failed || n <= 0
	d.at += max(n, 0)
	return value
}

func (d *decoder) word() string { return d.take(d.number()) }

func (d *decoder) take(n int64) string {
	if n < 0 || n > int64(len(d.text)-d.at) {
		d.failed = true
		return ""
	}
	d.at += int(n)
	return d.text[d.at-int(n) : d.at]
}
