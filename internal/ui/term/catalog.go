package term

import (
	"context"
	"maps"
	"slices"
	"strings"

	"cell/internal/app"
	"cell/internal/sys/crash"
	"cell/internal/ui/command"
	"cell/internal/ui/term/list"
)

// catalog reads what the menu offers, in the background and only once it is asked for.
type catalog struct {
	app     *app.App
	shelves map[topic]*shelf
	arrived chan delivery
}

// A topic is one thing to list.
type topic struct {
	kind topicKind
	of   string
}

type topicKind int

const (
	commandNames  topicKind = iota // of a session
	allPaths                       // of a session
	folderEntries                  // that start with a partial path
	arguments                      // that may end a command line
)

// offer is what there is of a topic.
type offer struct {
	*list.List
	labels   []string
	commands []command.Command // for commandNames, one for each label
	cut      bool              // there were too many to list
}

// A shelf keeps an old offer to show while a fresh one is read.
type shelf struct {
	offer
	fresh, loading bool
}

type delivery struct {
	to *shelf
	offer
}

// get returns a topic's shelf, and starts to fill it if it is not fresh. Its list may be nil until then.
func (c *catalog) get(ctx context.Context, t topic) *shelf {
	s := c.shelves[t]
	if s == nil {
		s = new(shelf)
		c.shelves[t] = s
	}
	if !s.fresh && !s.loading {
		s.loading = true
		go func() {
			defer crash.Guard(ctx)
			select {
			case c.arrived <- delivery{s, read(ctx, c.app, t)}:
			case <-ctx.Done():
			}
		}()
	}
	return s
}

// shelve keeps the filter and the selection of the list that it replaces.
func (d delivery) shelve() {
	old := d.to.offer
	*d.to = shelf{offer: d.offer, fresh: true}
	if old.List == nil || !old.Moved() {
		return
	}
	index, _ := old.Selected()
	d.Filter(old.Query())
	d.Select(slices.Index(d.labels, old.labels[index]))
}

// expire makes the next get read again. It keeps only what is slow to read, and this session's.
func (c *catalog) expire() {
	maps.DeleteFunc(c.shelves, func(t topic, _ *shelf) bool { return t != topic{allPaths, c.app.Session().ID} })
	for _, s := range c.shelves {
		s.fresh = false
		if s.List != nil && s.Moved() {
			s.Filter("")
		}
	}
}

func read(ctx context.Context, a *app.App, t topic) (o offer) {
	switch t.kind {
	case commandNames:
		o.commands = command.Available(a)
		slices.SortFunc(o.commands, func(a, b command.Command) int { return strings.Compare(a.Name, b.Name) })
		for _, c := range o.commands {
			o.labels = append(o.labels, c.Name)
		}
	case allPaths:
		var whole bool
		o.labels, whole = a.Session().Paths(ctx)
		o.cut = !whole
	case folderEntries:
		o.labels = a.Session().CompletePath(t.of)
	case arguments:
		o.labels = command.Complete(a, t.of)
	}
	items := make([]list.Item, len(o.labels))
	for i, label := range o.labels {
		items[i].Label = label
	}
	for i, c := range o.commands {
		items[i].Detail = c.Summary
	}
	o.List = list.New(items)
	o.Paths = t.kind == allPaths || t.kind == folderEntries
	return o
}
