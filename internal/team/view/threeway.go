package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cell/internal/sys/store"
)

const (
	// The labels of a conflict's two sides.
	theirLabel, myLabel = "workspace", "yours"
	// asideSuffix names the child's side of a conflict that cannot be marked.
	asideSuffix = ".cell-yours"
)

// mergedFile is the outcome of merging one file.
type mergedFile struct {
	version
	conflict string // what the child is to do about it, if there is one
	aside    bool   // version is the workspace's, and the child's is to be put beside it
}

// mergeFile merges a child's edit with what the workspace has now.
func (f folder) mergeFile(ctx context.Context, e edit, theirs version) (mergedFile, error) {
	known := !e.base.Unknown
	switch {
	case e.mine == theirs, known && e.mine == e.base.version:
		return mergedFile{version: theirs}, nil
	case known && theirs == e.base.version:
		return mergedFile{version: e.mine}, nil
	}
	mode := theirs.Mode
	if theirs.absent() || !e.mine.absent() && e.mine.Mode != e.base.Mode {
		mode = e.mine.Mode
	}
	// Where one side changed only the mode, the other's bytes need no merging, and so need not be text.
	if e.base.regular() && e.mine.regular() && theirs.regular() {
		switch e.base.Sum {
		case e.mine.Sum:
			return mergedFile{version: version{mode, theirs.Sum, theirs.Large}}, nil
		case theirs.Sum:
			return mergedFile{version: version{mode, e.mine.Sum, e.mine.Large}}, nil
		}
	}
	var sides [3][]byte
	for i, side := range []version{theirs, e.base.version, e.mine} {
		var err error
		if !side.Large {
			sides[i], err = f.content(side)
		}
		if err != nil {
			return mergedFile{}, err
		}
		if side.Large || side.link() || Binary(sides[i]) {
			return unmarkable(e, theirs), nil
		}
	}

	var text []byte
	var conflict string
	switch {
	case theirs.absent():
		text, conflict = marked(nil, sides[2]), "you changed it, and it was deleted from the workspace"
	case e.mine.absent():
		text, conflict = marked(sides[0], nil), "you deleted it, and it was changed in the workspace"
	default:
		var clean bool
		var err error
		text, clean, err = f.mergeText(ctx, sides)
		if err != nil {
			return mergedFile{}, err
		}
		if !clean {
			conflict = "the same lines were changed in the workspace"
		}
	}
	if conflict != "" {
		conflict += "; both sides are now in your file, between conflict markers" + markedLines(text)
	}
	v, err := f.keep(mode, text)
	return mergedFile{version: v, conflict: conflict}, err
}

// markedLines says where a file's first few conflicts are, which saves the child a search.
func markedLines(text []byte) string {
	const most = 10
	var ranges []string
	first, n := 0, 0
	for line := range bytes.Lines(text) {
		n++
		switch {
		case bytes.HasPrefix(line, []byte("<<<<<<< ")):
			first = n
		case bytes.HasPrefix(line, []byte(">>>>>>> ")) && len(ranges) < most:
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, n))
		}
	}
	if len(ranges) == 0 {
		return ""
	}
	return " (lines " + strings.Join(ranges, ", ") + ")"
}

func unmarkable(e edit, theirs version) mergedFile {
	const conflict = "it is not text, and was changed in the workspace too. You now have the workspace's version"
	if e.mine.absent() || e.mine.Large {
		return mergedFile{version: theirs, conflict: conflict}
	}
	return mergedFile{theirs, conflict + ", and yours is beside it, ending in " + asideSuffix + ": keep one of them", true}
}

// Binary reports whether data is not text, by git's rule.
func Binary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

// marked returns a conflict that takes up a whole file.
func marked(theirs, mine []byte) []byte {
	lines := func(side []byte) string {
		if len(side) == 0 {
			return ""
		}
		return strings.TrimSuffix(string(side), "\n") + "\n"
	}
	return fmt.Appendf(nil, "<<<<<<< %s\n%s=======\n%s>>>>>>> %s\n", theirLabel, lines(theirs), lines(mine), myLabel)
}

// mergeText merges the workspace's text, the base and the child's, in that order.
func (f folder) mergeText(ctx context.Context, sides [3][]byte) (text []byte, clean bool, err error) {
	dir, err := f.emptyScratch()
	files := []string{theirLabel, "base", myLabel}
	for i, file := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, file), sides[i], store.FileMode))
	}
	if err != nil {
		return nil, false, err
	}
	text, conflicts, err := f.git(ctx, dir, append([]string{"merge-file", "--stdout"}, files...)...)
	return text, conflicts == 0, err
}

// addsMarkers reports whether after has conflict markers that before has not. A lone
// row of equals signs counts only in a file that had a conflict, since it also underlines headings.
func addsMarkers(before, after []byte, hadConflict bool) bool {
	count := func(text []byte) (n int) {
		for line := range bytes.Lines(text) {
			outer := bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> "))
			if outer || hadConflict && string(bytes.TrimSpace(line)) == "=======" {
				n++
			}
		}
		return n
	}
	return count(after) > count(before)
}
