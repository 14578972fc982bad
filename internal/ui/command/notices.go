package command

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cell/internal/app"
	"cell/internal/state/notice"
	"cell/internal/state/session"
	"cell/internal/sys/text"
)

func noticeCommands() []Command {
	return []Command{{
		Name: "/notices",
		Usage: "[send [SESSION|JOB/NAME] TEXT | wait [SEC] [from:X] [topic:Y] | drain | clear | sessions | " +
			"seen [rm ID|clear]]",
		Summary: "list, send or wait for notices", run: notices, complete: completeNotices,
	}}
}

func notices(c *call) error {
	switch c.arg(0) {
	case "send":
		return sendNotice(c)
	case "wait":
		return awaitNotices(c)
	case "seen":
		return seenNotices(c)
	}
	switch c.rest {
	case "", "list":
		return listNotices(c)
	case "drain":
		return c.takeNotices(notice.Filter{}, 0, "no notice is pending")
	case "clear":
		count, err := inbox(c.app).Clear(notice.Filter{})
		if err == nil {
			c.printf("dropped %s", text.Count(count, "notice"))
		}
		return err
	case "sessions":
		return listPeers(c)
	}
	return errUsage
}

func inbox(a *app.App) *notice.Box { return a.Session().Notices.Box }

func listNotices(c *call) error {
	pending, err := c.app.Session().Notices.Pending()
	if err != nil {
		return err
	}
	c.printf("%s pending", text.Count(len(pending), "notice"))
	for _, n := range pending {
		c.printf("%s  %s", n.ID, n)
	}
	return nil
}

func sendNotice(c *call) error {
	_, rest := cutName(c.rest)
	if name, body := cutAddress(rest); c.namesChild(name) {
		return c.steerChild(name, body)
	}
	to, body, err := c.addressee(rest)
	if err != nil {
		return err
	}
	if body == "" {
		return errUsage
	}
	id, err := c.app.Bus.Box(to).Send(notice.Notice{From: "user", Body: body, FromSession: c.app.Session().ID})
	if err == nil {
		c.printf("sent %s to %s", id, to)
	}
	return err
}

// namesChild gives way to a session, whose workspace may have such a name.
func (c *call) namesChild(name string) bool {
	if !c.app.Session().Team.Addressed(name) {
		return false
	}
	_, err := c.app.Session().Notices.Addressee(name)
	return errors.Is(err, notice.ErrUnknown)
}

func (c *call) steerChild(name, body string) error {
	if body == "" {
		return errUsage
	}
	child, err := c.app.Session().Team.Tell(name, body)
	if err == nil {
		c.printf("sent to %s, which reads it before its next request", child)
	}
	return err
}

// cutAddress takes the first word, or what is in quotes, off what follows "send".
func cutAddress(rest string) (name, body string) {
	name, body = cutName(rest)
	quote := rest[:min(len(rest), 1)]
	if quote == `"` || quote == "'" {
		quoted, after, closed := strings.Cut(rest[1:], quote)
		if closed {
			name, body = quoted, strings.TrimSpace(after)
		}
	}
	return name, body
}

// addressee takes the session off the front of what follows "send". A first
// word that names none is part of the text, unless it was plainly meant to.
func (c *call) addressee(rest string) (id, body string, err error) {
	name, body := cutAddress(rest)
	key := session.KeyOf(name)
	hex := strings.Trim(key, "0123456789abcdef") == ""
	if hex && len(name) < 4 { // "a" or "2" starts a sentence more often than an id
		return c.app.Session().ID, rest, nil
	}
	id, err = c.app.Session().Notices.Addressee(name)
	meant := hex && key != name
	if errors.Is(err, notice.ErrUnknown) && !meant {
		return c.app.Session().ID, rest, nil
	}
	return id, body, err
}

func awaitNotices(c *call) error {
	var filter notice.Filter
	seconds := 60.0
	for _, arg := range c.args[1:] {
		if from, ok := strings.CutPrefix(arg, "from:"); ok {
			filter.From = from
		} else if topic, ok := strings.CutPrefix(arg, "topic:"); ok {
			filter.Topic = topic
		} else if n, err := strconv.ParseFloat(arg, 64); err == nil && n >= 0 {
			seconds = min(n, math.MaxInt32)
		} else {
			return errUsage
		}
	}
	patience := time.Duration(seconds * float64(time.Second))
	return c.takeNotices(filter, patience, "no notice came in "+patience.String())
}

func (c *call) takeNotices(f notice.Filter, patience time.Duration, none string) error {
	count, err := c.app.Session().Notices.Take(c.ctx, f, patience)
	if err == nil && count == 0 {
		c.printf("%s", none)
	} else if err == nil {
		c.printf("added %s to the conversation", text.Count(count, "notice"))
	}
	return err
}

func listPeers(c *call) error {
	peers, err := c.app.Bus.Peers()
	var rows [][]string
	for _, p := range peers {
		rows = append(rows, []string{
			p.ID, p.State(c.app.Session().ID), strconv.Itoa(p.Pending) + " pending", age(p.Used), cmp.Or(p.Dir, "?"),
		})
	}
	c.table(rows)
	return err
}

func seenNotices(c *call) error {
	box := inbox(c.app)
	switch {
	case len(c.args) == 1:
		seen, err := box.Seen()
		if err == nil && len(seen) == 0 {
			c.printf("no notice has been seen")
		}
		for _, r := range seen {
			c.printf("%s  %-9s  %s", r.ID, r.State, r.Notice)
		}
		return err
	case len(c.args) == 3 && c.arg(1) == "rm":
		err := box.Forget(c.arg(2))
		if err == nil {
			c.printf("removed %s", c.arg(2))
		}
		return err
	case len(c.args) == 2 && c.arg(1) == "clear":
		archive, err := box.ArchiveSeen()
		if err == nil && archive == "" {
			c.printf("already empty")
		} else if err == nil {
			c.printf("cleared; the record is in %s", archive)
		}
		return err
	}
	return errUsage
}

func completeNotices(a *app.App, args []string) (words []string) {
	switch {
	case len(args) == 0:
		return []string{"send", "wait", "drain", "clear", "sessions", "seen"}
	case args[0] == "wait":
		return []string{"from:", "topic:"}
	case slices.Equal(args, []string{"send"}):
		return slices.Concat(a.Sessions.IDs(""), []string{"current", "reply"}, workingChildren(a))
	case slices.Equal(args, []string{"seen"}):
		return []string{"rm", "clear"}
	case slices.Equal(args, []string{"seen", "rm"}):
		seen, _ := inbox(a).Seen() // the command reports it
		for _, r := range seen {
			words = append(words, r.ID)
		}
	}
	return words
}
