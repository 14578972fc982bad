package llmtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// history follows conversations as a prompt cache does. Requests carry no
// conversation id, so they are told apart by what they hold.
type history struct {
	conversations   []*conversation
	discontinuities []string
}

type conversation struct {
	latest *Request
	// unanswered says that the latest request got no whole reply, and may come again.
	unanswered bool
}

// add makes r the latest request of its conversation, and sets its cached tokens.
func (h *history) add(r *Request) {
	c := h.extendedBy(r)
	if c != nil {
		r.cached = min(c.latest.Tokens, r.Tokens)
		*c = conversation{latest: r}
		return
	}
	c = h.nearest(r)
	if c == nil {
		c = new(conversation)
		h.conversations = append(h.conversations, c)
	} else if sameModel(c.latest, r) {
		h.discontinuities = append(h.discontinuities, fmt.Sprintf("%s: %s", r.Style, difference(c.latest, r)))
	}
	*c = conversation{latest: r}
}

func (h *history) answered(r *Request, reply Reply) {
	for _, c := range h.conversations {
		if c.latest == r {
			c.unanswered = reply.Status != 0 || reply.cut != uncut
		}
	}
}

// extendedBy returns the longest conversation that r extends. A request with no
// assistant message opens a new one, unless it is another try.
func (h *history) extendedBy(r *Request) (best *conversation) {
	opens := r.Round() == 0
	for _, c := range h.conversations {
		if opens && !c.unanswered || best != nil && len(c.latest.Messages) < len(best.latest.Messages) {
			continue
		}
		if sameModel(c.latest, r) && difference(c.latest, r) == "" {
			best = c
		}
	}
	return best
}

// nearest returns the conversation that r most likely belongs to though it does
// not extend it: the one with which it shares the most messages. There is none
// for a request that opens a conversation, or that shares nothing with any.
func (h *history) nearest(r *Request) (best *conversation) {
	if r.Round() == 0 {
		return nil
	}
	texts := map[string]bool{}
	for _, m := range r.Messages {
		texts[m.Text] = m.Text != ""
	}
	most := 1
	for _, c := range h.conversations {
		shared := 0
		for _, m := range c.latest.Messages {
			// Merging may have put other text beside a user message.
			if texts[m.Text] || m.Role == User && overlap(m.Text, r.Messages[0].Text) {
				shared++
			}
		}
		if shared >= most {
			best, most = c, shared
		}
	}
	return best
}

func overlap(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) }

func sameModel(a, b *Request) bool { return a.Style == b.Style && a.Model == b.Model }

// difference says where next fails to extend old, or returns "" if it does not.
func difference(old, next *Request) string {
	switch {
	case old.System != next.System:
		return "the system message changed: " + contrast(old.System, next.System)
	case !slices.Equal(old.definitions, next.definitions):
		return "the tools changed: " + contrast(fmt.Sprint(old.definitions), fmt.Sprint(next.definitions))
	case len(next.Messages) < len(old.Messages):
		return fmt.Sprintf("%d messages became %d", len(old.Messages), len(next.Messages))
	}
	for i, was := range old.Messages {
		is := next.Messages[i]
		if !reflect.DeepEqual(was, is) && (i < len(old.Messages)-1 || !grew(was, is)) {
			return fmt.Sprintf("message %d (%s) changed: %s", i, was.Role, contrast(was.outline(), is.outline()))
		}
	}
	return ""
}

// grew reports whether a user message only had more merged onto its end.
func grew(was, is Message) bool {
	sameMedia := func(a, b Media) bool { return reflect.DeepEqual(a, b) }
	return was.Role == User && is.Role == User && strings.HasPrefix(is.Text, was.Text) &&
		slices.EqualFunc(was.Media, is.Media[:min(len(was.Media), len(is.Media))], sameMedia)
}

func (m Message) outline() string {
	return fmt.Sprintf("%s %s calls=%v reasoning=%v media=%d %s",
		m.Role, m.Text, m.Calls, m.Reasoning, len(m.Media), m.CallID)
}

// contrast quotes two texts from just before the point where they part.
func contrast(was, is string) string {
	same := 0
	for same < min(len(was), len(is)) && was[same] == is[same] {
		same++
	}
	from := max(same-20, 0)
	return fmt.Sprintf("%.100q became %.100q", was[from:], is[from:])
}
