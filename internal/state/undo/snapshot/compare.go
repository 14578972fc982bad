package snapshot

// Compare calls visit for each relative path whose state differs, or which is now
// another file, parents first. It does not read the folders that the two share.
func Compare(before, after *Tree, visit func(rel string, before, after State)) error {
	return compare(".", before, after, visit)
}

func compare(rel string, before, after *Tree, visit func(string, State, State)) error {
	if before != nil && after != nil && before.Sum == after.Sum {
		return nil
	}
	old, err := before.list()
	if err != nil {
		return err
	}
	now, err := after.list()
	if err != nil {
		return err
	}
	for len(old) > 0 || len(now) > 0 {
		var a, b entry
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].name < now[0].name:
			a, old = old[0], old[1:]
			b.name = a.name
		case len(old) == 0 || now[0].name < old[0].name:
			b, now = now[0], now[1:]
		default:
			a, b, old, now = old[0], now[0], old[1:], now[1:]
		}
		if !a.Same(b.State) || a.ID != b.ID {
			visit(below(rel, b.name), a.State, b.State)
		}
		// What is in a folder that can no longer be read is out of sight, and not gone.
		hidden := a.Kind == Folder && b.Kind == Opaque && a.ID == b.ID
		if hidden || a.tree == nil && b.tree == nil {
			continue
		}
		if err := compare(below(rel, b.name), a.tree, b.tree, visit); err != nil {
			return err
		}
	}
	return nil
}

// list returns the entries. A nil tree has none.
func (t *Tree) list() ([]entry, error) {
	if t == nil {
		return nil, nil
	}
	err := t.load()
	return t.entries, err
}
