package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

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

// decode reads one line. With an error, the version is still given if it can be.
func decode(data []byte) (messages []*chat.Message, version int, err error) {
	l := line{Message: new(chat.Message)}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err = dec.Decode(&l); err != nil || dec.More() {
		l = line{Message: new(chat.Message)}
		if err = json.Unmarshal(data, &l); err == nil {
			l.Unknown, err = unknownFields(data)
		}
	}
	if err == nil && !slices.Contains([]chat.Role{chat.System, chat.User, chat.Assistant, chat.Tool}, l.Role) {
		err = errors.New("it has no known role")
	}
	return []*chat.Message{l.Message}, l.Version, err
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
