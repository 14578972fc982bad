package export

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// conversation is one agent's messages, and what they add up to.
type conversation struct {
	Entries  []*entry
	Failures []*entry
	Rounds   int
	Calls    int
	Models   []string
	Cost     string // tokens, time and money
}

// entry is one message, and its link in the chain.
type entry struct {
	ID     string
	Class  string // user, reply, call or note
	Label  string
	Brief  string
	Cost   string
	Failed bool

	Text      string        // shown as it is
	Markdown  template.HTML // or rendered
	Reasoning string
	Arguments []argument
	Diff      template.HTML
	Media     []attachment
	Round     int
}

type argument struct{ Name, Value string }

type attachment struct {
	Name  string
	Image template.URL // empty if it cannot be shown
}

func (r *renderer) conversation(prefix string, messages []*chat.Message) (c conversation) {
	var total chat.Usage
	var millis int64
	calls := map[string]chat.Call{}
	for i, m := range messages {
		e := &entry{ID: fmt.Sprint(prefix, i+1), Media: attachments(m.Media)}
		switch m.Role {
		case chat.Assistant:
			if m.Kind != chat.KindSummary {
				c.Rounds++
			}
			r.reply(e, m, c.Rounds)
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
			if m.Model != "" && !slices.Contains(c.Models, m.Model) {
				c.Models = append(c.Models, m.Model)
			}
		case chat.Tool:
			c.Calls++
			result(e, m, calls[m.CallID])
		default:
			said(e, m)
		}
		total.Add(m.Usage)
		millis += m.Millis
		e.Round, e.Cost = c.Rounds, cost(m.Usage, m.Millis)
		e.Brief = untrusted.Printable(text.Excerpt(e.Brief, 140))
		c.Entries = append(c.Entries, e)
		if e.Failed {
			c.Failures = append(c.Failures, e)
		}
	}
	c.Cost = cost(total, millis)
	return c
}

func (r *renderer) reply(e *entry, m *chat.Message, round int) {
	e.Class, e.Label = "reply", fmt.Sprint("Round ", round)
	e.Brief = strings.NewReplacer("`", "", "**", "").Replace(text.Head(m.Content, 200))
	switch {
	case m.Kind == chat.KindSummary:
		e.Label, e.Brief = "Summary", "the context was compacted"
	case m.Partial:
		e.Label, e.Failed = e.Label+", interrupted", true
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
	e.Diff = highlighted("diff", m.Diff)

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
	}
}

// attachments inlines the kinds of image that cannot hold a script.
func attachments(media []chat.Media) (all []attachment) {
	for _, m := range media {
		a := attachment{Name: strings.TrimSpace(m.Name + " (" + m.Type + ")")}
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, m.Type) {
			a.Image = template.URL("data:" + m.Type + ";base64," + base64.StdEncoding.EncodeToString(m.Data))
		}
		all = append(all, a)
	}
	return all
}

func cost(u chat.Usage, millis int64) string {
	var parts []string
	if u.Input > 0 {
		parts = append(parts, text.Short(u.Input)+" in", text.Short(u.Output)+" out")
	}
	if u.Cached > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% cached", u.CacheRate()))
	}
	if u.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.3f", u.Cost))
	}
	d := time.Duration(millis) * time.Millisecond
	if d >= time.Second {
		parts = append(parts, d.Round(100*time.Millisecond).String())
	} else if d > 0 || u.Input > 0 {
		parts = append(parts, fmt.Sprint(millis, "ms"))
	}
	return strings.Join(parts, " · ")
}
