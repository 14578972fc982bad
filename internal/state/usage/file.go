package usage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

// version is the file's format. cell.cpp's has no number, and is the same but
// for the cached tokens, the cost and the parent.
const version = 1

// file is usages.json, split into records but not decoded.
type file struct {
	rest, sessions, models object
	// skipped is the file up to the lines of sessions, unread. encode appends to it.
	skipped []byte
}

// The layout that encode gives the file.
const (
	opening    = "{\n  \"version\": %d,\n  \"sessions\": {"
	recordLine = "\n    "
	between    = "\n  },\n  \"models\": {"
)

// parseFor is a faster parse for a caller that changes only the given sessions. If the
// file has encode's layout, it skips the records before theirs. That is nearly all of
// them, since a changed record moves to the end. Damage in the skipped part is kept as
// it is, for parse to report. Encoding the result overwrites data.
func parseFor(path string, data []byte, sessions []string) (*file, error) {
	head := fmt.Appendf(nil, opening, version)
	body, ours := bytes.CutPrefix(data, head)
	end := bytes.LastIndex(body, []byte(between))
	if !ours || end < 0 {
		return parse(path, data)
	}
	for _, id := range sessions {
		if quote(id) != `"`+id+`"` { // another program may spell it differently
			return parse(path, data)
		}
		i := bytes.Index(body[:end], []byte(id+`"`))
		if i >= 0 {
			end = i
		}
	}
	// One more record is read, so that the last skipped line ends in its comma.
	cut := bytes.LastIndex(body[:end], []byte(","+recordLine+`"`)) + 1
	if cut > 0 {
		if f, err := parse(path, append(head, body[cut:]...)); err == nil {
			f.skipped = data[:len(head)+cut]
			return f, nil
		}
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*file, error) {
	source := strings.TrimSpace(text.Decode(data))
	if source == "" {
		return &file{}, nil
	}
	damaged := func(why string) error {
		return fmt.Errorf("%s %s, so usage is not being saved: mend or delete it", path, why)
	}
	if source[0] != '{' || !gjson.Valid(source) {
		return nil, damaged("is not a valid JSON object")
	}
	f := &file{rest: split(source)}
	if err := store.CheckVersion(path, int(f.rest.take("version").Int()), version); err != nil {
		return nil, err
	}
	for name, table := range map[string]*object{"sessions": &f.sessions, "models": &f.models} {
		value := f.rest.take(name)
		if value.Type == gjson.Null {
			continue
		}
		*table = split(value.Raw)
		if !value.IsObject() || slices.ContainsFunc(*table, func(m member) bool { return m.raw[0] != '{' }) {
			return nil, damaged("has something other than records under " + strconv.Quote(name))
		}
	}
	return f, nil
}

// encode gives each record a line.
func (f *file) encode() []byte {
	out := f.skipped
	if out == nil {
		out = fmt.Appendf(make([]byte, 0, f.sessions.size()+f.models.size()+f.rest.size()+100), opening, version)
	}
	out = append(f.sessions.appendTo(out, recordLine), between...)
	out = append(f.models.appendTo(out, recordLine), "\n  }"...)
	if len(f.rest) > 0 {
		out = f.rest.appendTo(append(out, ','), "\n  ")
	}
	return append(out, "\n}\n"...)
}

// object is a JSON object's members in their order, with values as written.
type object []member

type member struct{ key, rawKey, raw string }

func split(source string) (o object) {
	gjson.Parse(source).ForEach(func(key, value gjson.Result) bool {
		o = append(o, member{key.Str, key.Raw, value.Raw})
		return true
	})
	return o
}

func (o *object) index(key string) int {
	return slices.IndexFunc(*o, func(m member) bool { return m.key == key })
}

func (o *object) get(key string) string {
	i := o.index(key)
	if i >= 0 {
		return (*o)[i].raw
	}
	return ""
}

func (o *object) take(key string) gjson.Result {
	value := gjson.Parse(o.get(key))
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
	return value
}

func (o *object) set(key, raw string) {
	i := o.index(key)
	if i >= 0 {
		(*o)[i].raw = raw
	} else {
		*o = append(*o, member{key, quote(key), raw})
	}
}

func (o *object) size() (n int) {
	for _, m := range *o {
		n += len(m.rawKey) + len(m.raw) + len(",\n    : ")
	}
	return n
}

func (o *object) appendTo(out []byte, indent string) []byte {
	for i, m := range *o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, indent...), m.rawKey...)
		out = append(append(out, ": "...), m.raw...)
	}
	return out
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted)
}
