package llm

import (
	"bytes"
	"errors"
	"io"
	"strings"
)

// ErrNotAReply is what [Dialect.Whole] returns for JSON that is no reply in its style.
var ErrNotAReply = errors.New("not a reply")

// whole takes a 200 response that held no events. Some gateways ignore "stream", and
// answer with one JSON object.
func (c *client) whole(d *Draft, body string) error {
	if len(body) > maxReply {
		return errTooLarge()
	}
	reply, err := ParseEvent(strings.TrimSpace(body))
	if err != nil {
		return err
	}
	err = d.take(func(string) error { return c.dialect.Whole(d, reply) }, body)
	switch {
	case errors.Is(err, ErrNotAReply):
		return notAStream(body)
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

// keep adds what was read to the body's head. Of a JSON object it keeps all that a
// reply may hold and a byte more, and of anything else enough for an error message.
func keep(head, read []byte) []byte {
	limit := 4096
	if len(head) == 0 {
		read = bytes.TrimLeft(read, space)
	}
	if bytes.HasPrefix(head, []byte("{")) || len(head) == 0 && bytes.HasPrefix(read, []byte("{")) {
		limit = maxReply + 1
	}
	return append(head, read[:min(len(read), limit-len(head))]...)
}
