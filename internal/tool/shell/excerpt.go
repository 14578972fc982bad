package shell

import (
	"fmt"
	"strings"

	"cell/internal/sys/text"
)

// tail is the end of a text: at least size bytes of it, and at most twice that.
type tail struct {
	size int
	data []byte
}

func (t *tail) add(more []byte) {
	if len(t.data)+len(more) > 2*t.size {
		more = more[max(0, len(more)-t.size):]
		t.data = t.data[:copy(t.data, t.data[len(t.data)+len(more)-t.size:])]
	}
	t.data = append(t.data, more...)
}

// last returns at most n bytes, from the start of a line if one is near.
func (t *tail) last(n int) string {
	end := text.Tail(string(t.data), n)
	if len(end) < len(t.data) {
		end = end[strings.IndexByte(end[:len(end)/4], '\n')+1:]
	}
	return end
}

// excerpt is the head and the tail of one stream.
type excerpt struct {
	head  []byte
	tail  tail
	total int
}

func (e *excerpt) add(more []byte) {
	e.head = append(e.head, more[:min(len(more), e.tail.size-len(e.head))]...)
	e.tail.add(more)
	e.total += len(more)
}

// within returns the text in at most room bytes, cutting out its middle. The
// tail gets more, since that is where builds and tests give their verdict.
func (e *excerpt) within(room int) string {
	if e.total <= room {
		return string(e.head)
	}
	const gap = "[… %d bytes left out …]\n"
	room = max(0, room-len(fmt.Sprintf(gap, e.total))-1)
	first := text.Head(string(e.head), room/3)
	if end := strings.LastIndexByte(first, '\n'); end >= len(first)*3/4 {
		first = first[:end+1]
	}
	last := e.tail.last(room - len(first))
	return endLine(first) + fmt.Sprintf(gap, e.total-len(first)-len(last)) + last
}

func endLine(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}
