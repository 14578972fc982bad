package view

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"cell/internal/sys/workspace"
)

// Group is the views and merges of one process. It keeps each merge out of the
// views that are open, and out of the way of other merges. The zero value is ready.
type Group struct {
	// still is held by a merge while it changes the workspace, and shared by the views
	// that are being opened, so that none starts from half a merge.
	still sync.RWMutex

	mu      sync.Mutex
	open    []*View
	opening chan struct{}            // has a place for each view that may be opened at once
	claimed map[string]chan struct{} // by folded path; closed on release
}

// Open makes a view. If its folder has one already, it brings that up to date, and
// returns a line for each conflict that the child has to mend. The caller closes the view.
func (g *Group) Open(ctx context.Context, o Options) (v *View, conflicts []string, err error) {
	opening := g.places()
	select {
	case opening <- struct{}{}:
		defer func() { <-opening }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	g.still.RLock()
	defer g.still.RUnlock()
	v, conflicts, err = open(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	v.group = g
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open = append(g.open, v)
	return v, conflicts, nil
}

// places limits the views that are opened at once. If a hundred shared the processors,
// each child would wait for the last, and all would then queue to merge.
func (g *Group) places() chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opening == nil {
		g.opening = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	}
	return g.opening
}

// leave returns once no merge is using v, and none will.
func (g *Group) leave(v *View) {
	g.mu.Lock()
	g.open = slices.DeleteFunc(g.open, func(other *View) bool { return other == v })
	g.mu.Unlock()
	v.pinning.Lock()
	defer v.pinning.Unlock()
	v.left = true
}

// Claim waits until no other merge has any of these paths, and takes them. So the
// second of two children in one file meets its conflict before a review is spent on it.
func (g *Group) Claim(ctx context.Context, paths []string) (release func(), err error) {
	released := make(chan struct{})
	for {
		other := g.tryClaim(paths, released)
		if other == nil {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for _, path := range paths {
			delete(g.claimed, workspace.Fold(path))
		}
		close(released)
	}, nil
}

// tryClaim takes all the paths, or returns the claim that is in the way.
func (g *Group) tryClaim(paths []string, released chan struct{}) (other chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, path := range paths {
		if other := g.claimed[workspace.Fold(path)]; other != nil {
			return other
		}
	}
	if g.claimed == nil {
		g.claimed = map[string]chan struct{}{}
	}
	for _, path := range paths {
		g.claimed[workspace.Fold(path)] = released
	}
	return nil
}

// Apply changes the workspace, all or nothing. The open views stay as they were.
func (g *Group) Apply(m *Merge) error {
	g.still.Lock()
	defer g.still.Unlock()
	g.mu.Lock()
	views := slices.Clone(g.open)
	g.mu.Unlock()

	var err error
	for _, v := range views {
		if !v.header.Overlay || v.folder.origin.Root != m.folder.origin.Root {
			continue
		}
		v.pinning.Lock()
		if v.left {
			v.pinning.Unlock()
			continue
		}
		defer v.pinning.Unlock()
		defer v.hideArrivals(m.steps)
		err = errors.Join(err, v.pin(m.steps))
	}
	if err != nil {
		return err
	}
	return m.folder.signed(m.apply)
}
