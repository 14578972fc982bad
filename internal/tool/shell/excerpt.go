package shell

import (
	"bytes"
	"fmt"
	"strings"
)

// tail is the end of a text: at least size bytes of it, and at most twice that.
type tail struct {
	size int
	data []byte
}

func (t *tail) add(text []byte) {
	text = text[max(0, len(text)-t.size):]
	if len(t.data)+len(text) > 2*t.size {
		t.data = t.data[:copy(t.data, t.data[len(t.data)+len(text)-t.size:])]
	}
	t.data = append(t.data, text...)
}

// last returns at most n bytes, from the start of a line if one is near.
func (t *tail) last(n int) string {
	text := t.data
	if len(text) > n {
		text = text[len(text)-n:]
		text = text[bytes.IndexByte(text[:n/4], '\n')+1:]
	}
	return strings.ToValidUTF8(string(text), "")
}

// excerpt is the head and the tail of one stream.
type excerpt struct {
	head  []byte
	tail  tail
	total int
}

func (e *excerpt) add(text []byte) {
	e.head = append(e.head, text[:min(len(text), e.tail.size-len(e.head))]...)
	e.tail.add(text)
	e.total += len(text)
}

// within returns the text in at most room bytes, cutting out its middle. The
// tail gets more, since that is where builds and tests give their verdict.
func (e *excerpt) within(room int) string {
	if e.total <= room {
		return string(e.head)
	}
	const gap = "[... %d bytes cut ...]\n"
	room = max(0, room-len(fmt.Sprintf(gap, e.total))-1)
	head := e.head[:room/3]
	if end := bytes.LastIndexByte(head, '\n'); end >= len(head)*3/4 {
		head = head[:end+1]
	}
	first, last := strings.ToValidUTF8(string(head), ""), e.tail.last(room-len(head))
	return endLine(first) + fmt.Sprintf(gap, e.total-len(first)-len(last)) + last
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
