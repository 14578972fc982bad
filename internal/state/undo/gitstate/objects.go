package gitstate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"cell/internal/state/undo/blob"
)

// idsIn returns every word of a text that is an object's id.
func idsIn(value raw) []string {
	notHex := func(r rune) bool { return !strings.ContainsRune("0123456789abcdef", r) }
	words := strings.FieldsFunc(string(value), notHex)
	return slices.DeleteFunc(words, func(word string) bool { return !isID(word) || strings.Trim(word, "0") == "" })
}

// idsOf returns the objects that the value of a ref, of the stash's log or of the operation points to.
func idsOf(name, value raw) []string {
	var ids []string
	switch name {
	case operation:
		for _, content := range operationFilesOf(value) {
			ids = append(ids, idsIn(raw(content))...)
		}
	case stashLog:
		for line := range strings.Lines(string(value)) {
			if fields := strings.Fields(line); len(fields) > 1 && isID(fields[1]) {
				ids = append(ids, fields[1])
			}
		}
	default:
		if isID(string(value)) {
			ids = append(ids, string(value))
		}
	}
	return ids
}

// tipsOf returns the objects that local refs point to, and those that the refs of remotes do.
func tipsOf(refs map[string]string) (local, remote []string) {
	for name, value := range refs {
		if strings.HasPrefix(name, remotePrefix) {
			remote = append(remote, idsOf(raw(name), raw(value))...)
		} else if name != operation {
			local = append(local, idsOf(raw(name), raw(value))...)
		}
	}
	return local, remote
}

// targets returns the objects that the edits to refs, the stash and the operation lead to.
func targets(edits []edit) []string {
	var ids []string
	for _, e := range edits {
		ids = append(ids, idsOf(e.Name, e.After)...)
	}
	return ids
}

// idSet is a set of objects.
type idSet map[string]bool

// among returns those of ids that are in the set, sorted and distinct.
func (s idSet) among(ids []string) []string {
	kept := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !s[id] })
	slices.Sort(kept)
	return slices.Compact(kept)
}

// hasAll reports whether every one of ids is in the set.
func (s idSet) hasAll(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !s[id] })
}

// present returns those of ids that the repository has.
func (g *git) present(ctx context.Context, ids []string) (idSet, error) {
	output, err := g.run(ctx, revisions(ids, nil), "cat-file", "--batch-check=%(objectname)", "--buffer")
	found := idSet{}
	for line := range strings.SplitSeq(string(output), "\n") {
		if isID(line) {
			found[line] = true
		}
	}
	return found, err
}

// revisions is git's input for all that wanted leads to and known does not.
func revisions(wanted, known []string) []byte {
	var input []byte
	for _, id := range wanted {
		input = append(append(input, id...), '\n')
	}
	for _, id := range known {
		input = append(append(append(input, '^'), id...), '\n')
	}
	return input
}

// keep stores, as packs, the objects that only one side of the edits leads to. before and after hold all refs.
func (g *git) keep(ctx context.Context, blobs Blobs, d delta, before, after map[string]string) ([]blob.Sum, error) {
	moved := slices.Concat(d.refs, d.stash, d.operation)
	oldTargets, newTargets := targets(reverse(moved)), targets(moved)
	oldTips, _ := tipsOf(before)
	newTips, remote := tipsOf(after)
	staged := stagedBy(slices.Concat(reverse(d.index), d.index), g.idSize)
	found, err := g.present(ctx, slices.Concat(oldTargets, newTargets, oldTips, newTips, remote, staged))
	if err != nil {
		return nil, err
	}
	var committed []string
	for _, head := range found.among([]string{resolve(before, before[headName]), resolve(after, after[headName])}) {
		committed = append(committed, head+"^{tree}")
	}
	var packs []blob.Sum
	for _, side := range []struct{ wanted, known []string }{
		{oldTargets, found.among(newTips)}, {newTargets, found.among(oldTips)}, {staged, committed},
	} {
		pack, err := g.pack(ctx, found.among(side.wanted), side.known)
		if errors.Is(err, errTooLarge) && len(remote) > 0 {
			pack, err = g.pack(ctx, found.among(side.wanted), slices.Concat(side.known, found.among(remote)))
		}
		if errors.Is(err, errTooLarge) {
			continue // they stay in the repository, and Apply says so if git has pruned them by then
		}
		if err != nil {
			return packs, err
		}
		if pack != nil {
			sum, err := blobs.Put(pack)
			if err != nil {
				return nil, err
			}
			packs = append(packs, sum)
		}
	}
	return packs, nil
}

// pack returns a pack of all that wanted leads to and known does not, or nil if that is nothing.
func (g *git) pack(ctx context.Context, wanted, known []string) ([]byte, error) {
	rest := idSet{}
	for _, id := range wanted {
		rest[id] = true
	}
	for _, id := range known {
		delete(rest, id)
	}
	if len(rest) == 0 {
		return nil, nil
	}
	pack, err := g.run(ctx, revisions(slices.Sorted(maps.Keys(rest)), known),
		"pack-objects", "--revs", "--stdout", "--quiet", "--window=0", "--compression=1", "--missing=allow-any")
	const emptyPack = 12 // the size of the header, which only the checksum follows
	if len(pack) <= emptyPack+g.idSize {
		return nil, err
	}
	return pack, err
}

// connected reports whether the repository has all that wanted leads to, given that it has that for known.
func (g *git) connected(ctx context.Context, wanted, known []string) (bool, error) {
	if len(wanted) == 0 {
		return true, nil
	}
	args := []string{"rev-list", "--objects", "--quiet", "--stdin"}
	packs, _ := g.l.shared.files("objects/pack")
	if slices.ContainsFunc(packs, func(name string) bool { return strings.HasSuffix(name, ".promisor") }) {
		args = append(args, "--missing=allow-any") // a partial clone fetches files when they are needed
	}
	_, err := g.run(ctx, revisions(wanted, known), args...)
	if errors.As(err, new(*gitError)) {
		return false, nil
	}
	return err == nil, err
}

// restore puts stored packs back into the repository.
func (g *git) restore(ctx context.Context, blobs Blobs, packs []blob.Sum) error {
	// This fails if a link would lead git's writes out of the git folder.
	if err := g.l.shared.MkdirAll("objects/pack", 0o777); err != nil {
		return err
	}
	for _, sum := range packs {
		pack, err := blobs.Get(sum)
		if err != nil {
			return err
		}
		if _, err := g.run(ctx, pack, "index-pack", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}
