package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"cell/internal/chat"
)

const formatVersion = 1

// line is a message as it is stored.
type line struct {
	// Version is on the first line, and on every system line, since those may be
	// the first that cell adds to another program's file.
	Version int `json:"version,omitempty"`
	*chat.Message
}

func encode(messages []*chat.Message, first bool) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	for i, m := range messages {
		l := line{Message: m}
		if first && i == 0 || m.Role == chat.System {
			l.Version = formatVersion
		}
		if err := enc.Encode(l); err != nil {
			return nil, err
		}
		if len(m.Unknown) > 0 {
			unknown, err := json.Marshal(m.Unknown)
			if err != nil {
				return nil, err
			}
			buf.Truncate(buf.Len() - len("}\n"))
			buf.WriteString("," + string(unknown[1:]) + "\n")
		}
	}
	return buf.Bytes(), nil
}

// Decode reads one stored message, in cell's shape or in any of cell.cpp's. It may
// give several, since the Anthropic shape puts results inside a user's message.
// For a whole conversation, use [Import].
func Decode(data []byte) ([]*chat.Message, error) {
	messages, _, err := decode(data)
	return messages, err
}

// decode reads one line. With an error, the version is still given if it can be.
func decode(data []byte) (messages []*chat.Message, version int, err error) {
	l := line{Message: new(chat.Message)}
	if decodeExact(data, &l) {
		messages, version = []*chat.Message{l.Message}, l.Version
	} else {
		messages, version, err = decodeLoose(data)
	}
	if err != nil {
		return nil, version, err
	}
	switch messages[len(messages)-1].Role {
	case chat.System, chat.User, chat.Assistant, chat.Tool:
		return messages, version, nil
	}
	return nil, version, errors.New("it has no known role")
}

// decodeExact reads a line in cell's own shape. A line that it refuses goes to
// decodeLoose, which uses encoding/json. This faster parser is for resuming: with
// encoding/json here, loading 10,000 messages takes about 1.5 times as long
// (BenchmarkRead). It adds nothing to the binary, since the MCP SDK links it anyway.
func decodeExact(data []byte, l *line) bool {
	const maxBrackets = 100_000 // this decoder recurses with no limit of its own
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return false
	}
	rest, err := fastjson.Parse(data, l, fastjson.DisallowUnknownFields)
	return err == nil && len(rest) == 0
}

func unknownFields(data []byte) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	known := reflect.VisibleFields(reflect.TypeFor[line]())
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool {
		return slices.ContainsFunc(known, func(f reflect.StructField) bool {
			tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			return tag == name
		})
	})
	return fields, nil
}
