// Package notice is the bus between sessions, in one process or several.
//
// A notice is a file in its target's notices/pending folder. Anyone may put one
// there; only the process that has the session open takes it out.
package notice

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

// The limits.
const (
	MaxBody    = 16 << 10 // bytes
	MaxPending = 500      // notices in one inbox

	maxLabel = 200     // bytes of a sender's name or a topic
	maxFile  = 1 << 20 // a larger file is not even read
)

const (
	version   = 1
	extension = ".json"
)

// Notice is one message. The sender sets From, Topic, Body and FromSession.
type Notice struct {
	Version int    `json:"version,omitempty"`
	ID      string `json:"id"`
	From    string `json:"from"`
	Topic   string `json:"topic"`
	Body    string `json:"body"`
	// Created is kept as its writer spelled it, and is never parsed.
	Created json.RawMessage `json:"created_at,omitempty"`
	// FromSession is where a reply goes. It is empty within one session.
	FromSession string `json:"from_session,omitempty"`
}

// Progress reports whether the notice only reports progress. A full inbox refuses
// those, and drops them first.
func (n Notice) Progress() bool {
	return n.Topic == "stage" || n.Topic == "worker" || n.Topic == "review" || n.Topic == "compact"
}

// String is the notice on one short line.
func (n Notice) String() string {
	if n.Topic == "" {
		return n.From + ": " + text.Excerpt(n.Body, 200)
	}
	return n.From + " [" + n.Topic + "]: " + text.Excerpt(n.Body, 200)
}

// Fit shortens a body to MaxBody, for text that cannot be sent back to its author to
// shorten.
func Fit(body string) string {
	if len(body) <= MaxBody {
		return body
	}
	return text.Middle(body, MaxBody-64) // room for the words about the cut
}

func (n Notice) cleaned() Notice {
	n.From, n.Topic, n.FromSession = cmp.Or(label(n.From), "unknown"), label(n.Topic), label(n.FromSession)
	n.ID, n.Body = label(n.ID), Fit(plain(n.Body))
	return n
}

func plain(s string) string { return untrusted.Printable(ansi.Strip(strings.ToValidUTF8(s, "\uFFFD"))) }

func label(s string) string { return text.Head(strings.Join(strings.Fields(plain(s)), " "), maxLabel) }

// read loads a pending notice, which any program may have written.
func read(path string) (Notice, error) {
	var n Notice
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return n, err
	case !info.Mode().IsRegular():
		return n, errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return n, fmt.Errorf("it has %d bytes", info.Size())
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return n, err
	}
	if err := json.Unmarshal([]byte(text.Decode(data)), &n); err != nil {
		return n, err
	}
	if err := store.CheckVersion("it", n.Version, version); err != nil {
		return n, err
	}
	n = n.cleaned()
	if strings.TrimSpace(n.Body) == "" {
		return n, errors.New("it has no body")
	}
	n.ID = strings.TrimSuffix(filepath.Base(path), extension)
	if n.ID != label(n.ID) {
		return n, errors.New("its name is not plain text")
	}
	return n, nil
}

// Filter picks notices by a part of their sender and of their topic. The zero
// filter picks all.
type Filter struct{ From, Topic string }

// Match reports whether f picks n.
func (f Filter) Match(n Notice) bool {
	from := f.From
	if strings.HasPrefix(n.From, "teamwork/") { // a child is JOB/NAME or JOB:NAME
		from = strings.ReplaceAll(from, ":", "/")
	}
	return (strings.Contains(n.From, from) || strings.Contains(n.From, f.From)) && strings.Contains(n.Topic, f.Topic)
}
