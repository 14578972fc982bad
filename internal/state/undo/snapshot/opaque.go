package snapshot

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"path/filepath"
	"slices"
)

// maxWatched is how many entries an opaque folder may hold and still have a
// change anywhere inside it noticed. It keeps node_modules out of every scan.
const maxWatched = 2000

// Describe describes the thing at path as an opaque one. The sum of a folder
// leaves out the paths in except.
func Describe(path string, info Info, why Reason, except map[string]bool) State {
	st := unwatched(info, why)
	if info.Mode.IsDir() && why == Protected {
		st.Modified = 0 // the data folder, say, which changes all the time
		return st
	}
	d := digest{hash: sha256.New(), room: maxWatched, except: except}
	switch {
	case !info.Mode.IsDir():
		d.file("", info)
	case why == Repository: // only what moves with a commit or a switch; git status rewrites the index
		d.folder(path, "", []string{"HEAD", "packed-refs", "refs"})
		st.Modified = 0
	default:
		d.folder(path, "", nil)
	}
	if d.room >= 0 {
		d.hash.Sum(st.Sum[:0])
	}
	return st
}

func unwatched(info Info, why Reason) State {
	st := info.state(Opaque)
	st.Why = why
	if info.Mode.IsDir() {
		st.Mode |= fs.ModeDir
	}
	return st
}

// digest sums up names, modes, sizes and times, all of which a rename or a hard link keeps.
type digest struct {
	hash   hash.Hash
	room   int // entries; negative once it has given up
	except map[string]bool
}

func (d *digest) file(name string, info Info) {
	if info.Mode&fs.ModeSymlink != 0 {
		info.Mode, info.Modified = 0, 0 // a link cannot be given its mode or time again
	}
	fmt.Fprintf(d.hash, "%s\x00%d %d %d\n", name, info.Mode&ModeBits, info.Size, info.Modified)
}

// folder sums up the named entries, or if names is nil all of them.
func (d *digest) folder(path, rel string, names []string) {
	dir, err := openFolder(path)
	if err != nil {
		d.room = -1
		return
	}
	defer dir.close()
	if names == nil {
		names, err = dir.names(d.room + 1)
	}
	d.room -= len(names)
	if err != nil {
		d.room = -1
	}
	slices.Sort(names)
	for _, name := range names {
		if d.room < 0 {
			return
		}
		inner := filepath.Join(path, name)
		info, err := dir.stat(name)
		switch {
		case err != nil, d.except[inner]:
		case info.Mode.IsDir():
			fmt.Fprintf(d.hash, "%s/%s/\x00%d\n", rel, name, info.Mode&ModeBits)
			d.folder(inner, rel+"/"+name, nil)
		default:
			d.file(rel+"/"+name, info)
		}
	}
}
