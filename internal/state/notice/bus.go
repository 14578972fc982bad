package notice

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/state/session"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// Bus is the inboxes of one data root. A process has one, so that its senders
// can wake its waiters.
type Bus struct {
	sessions session.Store
	log      *store.Log

	mu    sync.Mutex
	boxes map[string]*Box
}

// NewBus touches nothing on disk.
func NewBus(sessions session.Store, log *store.Log) *Bus {
	return &Bus{sessions: sessions, log: log, boxes: map[string]*Box{}}
}

// Box returns a session's inbox.
func (b *Bus) Box(id string) *Box {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.boxes[id] == nil {
		b.boxes[id] = &Box{session: id, dir: filepath.Join(b.sessions.Folder(id), "notices"), log: b.log}
	}
	return b.boxes[id]
}

// Peer is a session that can be sent to.
type Peer struct {
	ID      string
	Dir     string
	Running bool
	Used    time.Time
	Pending int
}

// State describes p as the session self sees it: current, running or closed.
func (p Peer) State(self string) string {
	switch {
	case p.ID == self:
		return "current"
	case p.Running:
		return "running"
	}
	return "closed"
}

// MaxPeers is the most sessions that [Bus.Peers] lists.
const MaxPeers = 50

// Peers lists the running sessions and then the others, the last used first.
func (b *Bus) Peers() ([]Peer, error) {
	dirs, err := b.sessions.Directories()
	peers := b.ranked(b.sessions.IDs(""))
	peers = peers[:min(len(peers), MaxPeers)]
	for i, p := range peers {
		peers[i].Dir, peers[i].Pending = dirs[session.KeyOf(p.ID)], len(b.Box(p.ID).IDs())
	}
	return peers, err
}

func (b *Bus) ranked(ids []string) []Peer {
	var running, closed []Peer
	for _, id := range ids {
		p := Peer{ID: id, Running: b.sessions.Running(id), Used: b.sessions.Used(id)}
		if p.Running {
			running = append(running, p)
		} else {
			closed = append(closed, p)
		}
	}
	lastUsed := func(x, y Peer) int { return cmp.Or(y.Used.Compare(x.Used), cmp.Compare(y.ID, x.ID)) }
	slices.SortFunc(running, lastUsed)
	slices.SortFunc(closed, lastUsed)
	return append(running, closed...)
}

// ErrUnknown says that a name fits no session.
var ErrUnknown = errors.New("no session")

// Sender is the session that names another. Its folders give relative paths and ~
// their meaning.
type Sender struct{ Session, Dir, Home string }

// Resolve returns the id of the session that name stands for: an id, a unique
// prefix or tail, a directory's key or path, "current" (or nothing), or "reply" (or "@").
func (b *Bus) Resolve(from Sender, name string) (string, error) {
	name = strings.TrimSpace(name)
	switch {
	case name == "" || name == "current":
		return from.Session, nil
	case name == "reply" || name == "@":
		return b.lastSender(from.Session)
	case b.sessions.Exists(name):
		return name, nil
	}
	ids := b.others(from, name)
	if len(ids) > 1 && name != session.KeyOf(ids[0]) {
		return "", fmt.Errorf("%q fits %d sessions, such as %s and %s; give more of the id", name, len(ids), ids[0], ids[1])
	}
	if len(ids) == 0 {
		if dir, err := workspace.Real(from.path(name)); err == nil {
			ids = b.others(from, session.Key(dir))
		}
	}
	if len(ids) == 0 {
		return "", fmt.Errorf("%w is named %.200q; list the sessions to find its id", ErrUnknown, name)
	}
	return b.ranked(ids)[0].ID, nil
}

// others lists the ids with a prefix or a tail, the sender's own only if there is no other.
func (b *Bus) others(from Sender, part string) []string {
	ids := b.sessions.Matching(part)
	if len(ids) == 1 {
		return ids
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == from.Session })
}

func (s Sender) path(name string) string {
	switch {
	case workspace.FromHome(name):
		return filepath.Join(s.Home, name[1:])
	case filepath.IsAbs(name):
		return name
	}
	return filepath.Join(s.Dir, name)
}

func (b *Bus) lastSender(id string) (string, error) {
	box := b.Box(id)
	seen, err := box.Seen()
	if err != nil {
		return "", err
	}
	pending, err := box.Pending(Filter{})
	if err != nil {
		return "", err
	}
	var all []Notice
	for _, r := range seen {
		if r.State == Delivered {
			all = append(all, r.Notice)
		}
	}
	for _, n := range slices.Backward(append(all, pending...)) {
		if b.sessions.Exists(n.FromSession) {
			return n.FromSession, nil
		}
	}
	return "", errors.New("there is nobody to reply to: no notice came from a session that still exists")
}
