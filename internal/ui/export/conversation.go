package export

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/ui/export/record"
)

// conversation is one agent's messages, and what they add up to.
type conversation struct {
	Folds   []fold // what each compaction replaced
	Entries []*entry
	Failed  []*entry
	Problem error
	Rounds  int
	Calls   int
	Millis  int64
	Models  []string

	prefix string // of its anchors
	count  int    // of its messages so far
	calls  map[string]chat.Call
}

// fold is compacted work.
type fold struct {
	Summary       *entry // of the fold before; it stays in sight
	Entries       []*entry
	Rounds, Calls int
}

// Asked is the last thing that the person said in it, which the work after it may still be about.
func (f fold) Asked() string {
	for _, e := range slices.Backward(f.Entries) {
		if e.Class == "user" {
			return e.Brief
		}
	}
	return ""
}

// entry is one message, and its link in the chain.
type entry struct {
	ID     string
	Class  string // user, reply, call or note
	Label  string
	Brief  string
	Cost   string
	Failed bool
	Reason string // why it failed

	Text      string // shown as it is
	Markdown  markup // or rendered
	Reasoning string
	Arguments []argument
	Diff      markup
	Media     []attachment
	Round     int
}

type argument struct{ Name, Value string }

type attachment struct {
	Name  string
	Image string // a data URL; empty if it cannot be shown
}

func (r *renderer) conversation(prefix string, from record.Conversation) conversation {
	c := conversation{prefix: prefix, Problem: from.Problem, calls: map[string]chat.Call{}}
	for i, messages := range from.Compacted {
		rounds, calls := c.Rounds, c.Calls
		f := fold{Entries: r.entries(&c, messages)}
		f.Rounds, f.Calls = c.Rounds-rounds, c.Calls-calls
		if i > 0 {
			f.Summary, f.Entries = f.Entries[0], f.Entries[1:]
		}
		c.Folds = append(c.Folds, f)
	}
	c.Entries = r.entries(&c, from.Current)
	return c
}

// entries renders the next messages of c, and counts them into it.
func (r *renderer) entries(c *conversation, messages []*chat.Message) (all []*entry) {
	for _, m := range messages {
		c.count++
		e := &entry{ID: fmt.Sprint(c.prefix, c.count), Media: attachments(m.Media)}
		switch m.Role {
		case chat.Assistant:
			if m.Kind != chat.KindSummary {
				c.Rounds++
			}
			r.reply(e, m, c.Rounds)
			for _, call := range m.Calls {
				c.calls[call.ID] = call
			}
			if m.Model != "" && !slices.Contains(c.Models, m.Model) {
				c.Models = append(c.Models, m.Model)
			}
		case chat.Tool:
			c.Calls++
			result(e, m, c.calls[m.CallID])
		default:
			said(e, m)
		}
		c.Millis += m.Millis
		e.Round, e.Cost = c.Rounds, cost(m.Usage, m.Millis)
		e.Brief = untrusted.Printable(text.Excerpt(e.Brief, mostBrief))
		all = append(all, e)
		if e.Failed {
			c.Failed = append(c.Failed, e)
		}
	}
	return all
}

// mostBrief is long enough for a whole path.
const mostBrief = 240

// outcome says whether it failed, and what it cost.
func (e *entry) outcome() string {
	switch {
	case !e.Failed:
		return e.Cost
	case e.Cost == "":
		return "failed"
	default:
		return "failed · " + e.Cost
	}
}

func (e *entry) failure() failure {
	f := failure{Anchor: e.ID, Where: fmt.Sprint("Round ", max(e.Round, 1)), Reason: e.Reason}
	if e.Class == "call" {
		f.What = e.Label + " " + e.Brief
	}
	return f
}

func (r *renderer) reply(e *entry, m *chat.Message, round int) {
	e.Class, e.Label = "reply", fmt.Sprint("Round ", round)
	e.Brief = strings.NewReplacer("`", "", "**", "").Replace(strings.TrimLeft(text.Head(m.Content, 200), "# "))
	switch {
	case m.Kind == chat.KindSummary:
		e.Label, e.Brief = "Summary", "the context was compacted"
	case m.Partial:
		e.Label, e.Failed = e.Label+", interrupted", true
		e.Reason = "the reply was interrupted"
	}
	e.Markdown = r.markdown(m.Content)
	for _, block := range m.Reasoning {
		e.Reasoning = strings.TrimSpace(e.Reasoning + "\n\n" + block.Text)
	}
}

func result(e *entry, m *chat.Message, call chat.Call) {
	e.Class, e.Label = "call", call.Name
	e.Failed = m.IsError || m.ExitCode != nil && *m.ExitCode != 0
	name, body := untrusted.Unwrap(m.Content)
	e.Text = body
	if e.Label == "" {
		e.Label = name
	}
	switch {
	case m.ExitCode != nil && *m.ExitCode != 0:
		e.Reason = commandReason(body, *m.ExitCode)
	case m.IsError:
		e.Reason = firstLines(body)
	}
	if m.Diff != "" {
		e.Diff = diffTable(gjson.Get(call.Arguments, "path").String(), m.Diff)
	}

	arguments := gjson.Parse(call.Arguments)
	if !json.Valid([]byte(call.Arguments)) || !arguments.IsObject() {
		e.Arguments = []argument{{"arguments", call.Arguments}}
		return
	}
	for name, value := range arguments.ForEach {
		e.Arguments = append(e.Arguments, argument{name.String(), value.String()})
	}
	e.Brief = call.Gist()
}

func said(e *entry, m *chat.Message) {
	e.Class, e.Label, e.Text = "note", "Note", m.Content
	switch {
	case m.Role == chat.System:
		e.Label = "System"
	case m.Typed():
		e.Class, e.Label = "user", "You"
	case m.Kind != chat.KindNote:
		e.Label = strings.ToUpper(string(m.Kind[:1])) + string(m.Kind[1:])
	}
	e.Brief = e.Text
	if _, rest, ok := strings.Cut(e.Text, ">\n"); ok && e.Class == "note" && strings.HasPrefix(e.Text, "<cell-") {
		e.Brief, _, _ = strings.Cut(rest, "\n</cell-")
		e.Failed = strings.HasPrefix(rest, chat.StoppedHere)
		if e.Failed {
			why, _, _ := strings.Cut(rest, "\n")
			e.Reason = firstLines(why)
		}
	}
}

// attachments inlines the kinds of image that cannot hold a script.
func attachments(media []chat.Media) (all []attachment) {
	for _, m := range media {
		a := attachment{Name: strings.TrimSpace(m.Name + " (" + m.Type + ")")}
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, m.Type) {
			a.Image = "data:" + m.Type + ";base64," + base64.StdEncoding.EncodeToString(m.Data)
		}
		all = append(all, a)
	}
	return all
}
