package gitstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// pendingFile is where new content is written before it is renamed into place.
	pendingFile = "cell-undo.tmp"
	// lockMark is the content of the lock files that this package makes, by which it knows those of a killed run.
	lockMark = "locked by cell's undo\n"
)

// retry calls try until it succeeds, for up to a second.
func retry(ctx context.Context, try func() bool) bool {
	for range 50 {
		if try() {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return false
}

// lockRepository keeps out other cell processes, removes the locks that a killed one left while making the same
// edits, and takes git's locks on the index and HEAD.
func (l *layout) lockRepository(ctx context.Context, d delta) (unlock func(), err error) {
	dir, err := l.shared.Open(".")
	if err != nil {
		return nil, err
	}
	if !retry(ctx, func() bool { return claim(dir) }) {
		dir.Close()
		return nil, errors.New("another cell is changing the git repository; try again")
	}
	unlock = func() {
		l.own.unlock("index")
		l.own.unlock(headName)
		dir.Close()
	}
	l.own.unlock("index")
	l.own.unlock(headName)
	l.shared.unlock("packed-refs")
	l.shared.unlock(stashRef)
	for _, e := range d.refs {
		l.shared.unlock(string(e.Name))
	}
	for _, name := range []string{"index", headName} {
		if err := l.own.lock(ctx, name); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

// lock takes git's lock on a file.
func (f folder) lock(ctx context.Context, name string) error {
	if err := f.writePending(name, []byte(lockMark)); err != nil {
		return err
	}
	defer func() { _ = f.Remove(pendingFile) }()
	var err error
	retry(ctx, func() bool {
		// As a link, the lock never exists without its mark.
		err = f.Link(pendingFile, name+".lock")
		if err != nil && !errors.Is(err, fs.ErrExist) {
			err = f.create(name+".lock", []byte(lockMark)) // this file system has no hard links
		}
		return !errors.Is(err, fs.ErrExist)
	})
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s.lock exists: wait for git to finish, or remove it if no git is running", f.path(name))
	}
	return err
}

// unlock removes the lock on a file if this package made it, and the folders that only the lock was in.
func (f folder) unlock(name string) {
	if mark, _ := f.read(name + ".lock"); string(mark) == lockMark {
		_ = f.remove(name + ".lock") // the next Apply tries again
	}
}

func (f folder) create(name string, data []byte) error {
	file, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && string(data) != lockMark {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = f.Remove(name)
	}
	return err
}

// writePending writes pendingFile, and makes the folder of the file that it is going to be.
func (f folder) writePending(name string, data []byte) error {
	if err := f.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if err := unlessAbsent(f.Remove(pendingFile)); err != nil {
		return err
	}
	return f.create(pendingFile, data)
}

// replace writes a file whole or not at all.
func (f folder) replace(name string, data []byte) error {
	if err := f.writePending(name, data); err != nil {
		return err
	}
	if info, err := f.Lstat(name); err == nil && info.IsDir() {
		_ = f.Remove(name) // git leaves empty folders behind; any other makes the rename fail
	}
	return f.Rename(pendingFile, name)
}

// remove deletes a file, and the folders that this empties below the likes of refs/heads.
func (f folder) remove(name string) error {
	if err := unlessAbsent(f.Remove(name)); err != nil {
		return err
	}
	for dir := path.Dir(name); strings.Count(strings.TrimPrefix(dir, "logs/"), "/") > 1; dir = path.Dir(dir) {
		if info, err := f.Lstat(dir); err != nil || !info.IsDir() || f.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// set replaces a file or removes it.
func (f folder) set(name string, exists bool, content string) error {
	if !exists {
		return f.remove(name)
	}
	return f.replace(name, []byte(content))
}

// logMove adds a line to a ref's log, if it keeps one or is a branch, so that git reflog shows the move.
func (f folder) logMove(name raw, from, to string) error {
	log := "logs/" + string(name)
	_, missing := f.Lstat(log)
	if to == "" || from == to || missing != nil && !strings.HasPrefix(string(name), branchPrefix) {
		return nil
	}
	line := fmt.Sprintf("%s %s cell <cell@localhost> %d +0000\tcell: undo or redo\n",
		cmp.Or(from, strings.Repeat("0", len(to))), to, time.Now().Unix())
	old, err := f.read(log)
	if err != nil {
		return err
	}
	return f.replace(log, append(old, line...))
}

// writeRefs makes the planned edits to refs, the stash and HEAD.
func (p *plan) writeRefs(ctx context.Context) error {
	var removed, written []edit
	for _, e := range slices.Concat(p.todo.refs, p.todo.stash) {
		switch {
		case e.Name == headName:
		case e.After == "":
			removed = append(removed, e)
		default:
			written = append(written, e)
		}
	}
	if err := p.l.unpack(ctx, removed); err != nil {
		return err
	}
	// Removals come first, since branch a must go before branch a/b can exist.
	for _, e := range slices.Concat(removed, written) {
		if err := p.l.writeRef(ctx, e); err != nil {
			return err
		}
	}
	refs := p.outcome()
	if refs[headName] != p.refs[headName] {
		if err := p.l.own.replace(headName, []byte(refs[headName]+"\n")); err != nil {
			return err
		}
	}
	return p.l.own.logMove(headName, resolve(p.refs, p.refs[headName]), resolve(refs, refs[headName]))
}

// unpack takes refs out of packed-refs.
func (l *layout) unpack(ctx context.Context, removed []edit) error {
	if len(removed) == 0 {
		return nil
	}
	if err := l.shared.lock(ctx, "packed-refs"); err != nil {
		return err
	}
	defer l.shared.unlock("packed-refs")
	old, err := l.shared.read("packed-refs")
	if err != nil {
		return err
	}
	names := map[raw]bool{}
	for _, e := range removed {
		names[e.Name] = true
	}
	var kept []byte
	dropping := false
	for line := range strings.Lines(string(old)) {
		// A line that starts with ^ belongs to the tag above it.
		if !strings.HasPrefix(line, "^") {
			_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			dropping = names[raw(name)]
		}
		if !dropping {
			kept = append(kept, line...)
		}
	}
	if len(kept) == len(old) {
		return nil
	}
	return l.shared.replace("packed-refs", kept)
}

// writeRef makes one edit to a loose ref or to the stash's log.
func (l *layout) writeRef(ctx context.Context, e edit) error {
	name, locked := string(e.Name), string(e.Name)
	if name == stashLog {
		locked = stashRef
	}
	if err := l.shared.lock(ctx, locked); err != nil {
		return err
	}
	defer l.shared.unlock(locked)
	now := l.shared.line(name)
	if now != "" && now != strings.TrimSpace(string(e.Before)) {
		return fmt.Errorf("%s changed just now; try again", label(e.Name))
	}
	switch {
	case name == stashLog:
		return l.shared.set(name, e.After != "", string(e.After))
	case name == stashRef:
		return l.shared.set(name, e.After != "", string(e.After)+"\n")
	case e.After == "":
		return errors.Join(l.shared.remove("logs/"+name), l.shared.remove(name))
	}
	if err := l.shared.replace(name, []byte(e.After+"\n")); err != nil {
		return err
	}
	return l.shared.logMove(e.Name, resolve(nil, string(e.Before)), resolve(nil, string(e.After)))
}
