package alias

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"cell/internal/tool"
)

// object is a call's arguments, whose names are not known in advance.
type object map[string]json.RawMessage

// encode leaves < and > alone, since the result may be shown to a person.
func (o object) encode() ([]byte, error) {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	err := e.Encode(o)
	return bytes.TrimSpace(out.Bytes()), err
}

func encode[T string | float64 | bool](value T) json.RawMessage {
	raw, _ := json.Marshal(value) // the numbers are finite
	return raw
}

// parse reads arguments, and mends the slips that leave no doubt. It adds
// nothing, so arguments that were cut off stay an error.
func parse(arguments string) (object, error) {
	data := []byte(arguments)
	for range 2 {
		if !json.Valid(data) {
			data = escapeControls(data)
		}
		var inner string
		if !bytes.HasPrefix(bytes.TrimSpace(data), []byte(`"`)) || json.Unmarshal(data, &inner) != nil ||
			!strings.HasPrefix(strings.TrimSpace(inner), "{") {
			break
		}
		data = []byte(inner) // encoded twice
	}
	var given object
	err := tool.Decode(data, &given)
	if given == nil {
		given = object{}
	}
	return given, err
}

// escapeControls spells out the raw newlines and tabs inside JSON strings.
func escapeControls(data []byte) []byte {
	out := make([]byte, 0, len(data)+len(data)/16)
	inString, escaped := false, false
	for _, b := range data {
		switch {
		case escaped:
			escaped = false
		case inString && (b == '\n' || b == '\r' || b == '\t'):
			out = fmt.Appendf(out, `\u%04x`, b)
			continue
		case b == '"':
			inString = !inString
		case b == '\\':
			escaped = inString
		}
		out = append(out, b)
	}
	return out
}

// unwrap lifts arguments out of the wrappings that other agents put around them.
func unwrap(name string, given object) error {
	for _, key := range []string{"arguments", "parameters"} {
		if len(given) != 1 || given[key] == nil || name == "mcp" {
			continue
		}
		if inner, err := parse(string(given[key])); err == nil && len(inner) > 0 {
			delete(given, key)
			maps.Copy(given, inner)
		}
	}
	var lines []json.RawMessage
	if name == "read" && json.Unmarshal(given["view_range"], &lines) == nil && len(lines) == 2 {
		delete(given, "view_range")
		given["start_line"], given["end_line"] = lines[0], lines[1]
	}
	var edits []object
	if name != "edit" || json.Unmarshal(given["edits"], &edits) != nil || len(edits) == 0 {
		return nil
	}
	if len(edits) > 1 {
		return errors.New("edit makes one change, so nothing was done; send a call for each, all in one reply")
	}
	delete(given, "edits")
	for key, value := range edits[0] {
		if had, twice := given[key]; twice && !sameValue(had, value) {
			return fmt.Errorf("%s is given twice, so nothing was done", key)
		}
		given[key] = value
	}
	return nil
}

// fit reports whether a value can be read as the type of its parameter. JSON given
// as the content of a file becomes its text.
func (t *translation) fit(ours string, value json.RawMessage) (json.RawMessage, bool) {
	switch t.spec.Parameters[ours] {
	case "string":
		isJSON := value[0] == '{' || value[0] == '[' && path.Ext(as[string](t.path()).Value) == ".json"
		if ours == "content" && isJSON {
			var text bytes.Buffer
			_ = json.Indent(&text, value, "", "  ") // it has been parsed
			if t.spec.Name == "write" {
				text.WriteByte('\n')
			}
			return encode(text.String()), true
		}
		// mcp declares its arguments as a string, and takes an object too.
		return value, as[string](value).Set || t.spec.OpenEnded || blank(value) || ours == "arguments"
	case "integer", "number":
		return value, as[float64](value).Set || t.spec.OpenEnded || blank(value)
	case "boolean":
		return value, as[bool](value).Set || t.spec.OpenEnded || blank(value)
	}
	return value, true
}

// path returns the path that the call gives, under any name.
func (t *translation) path() json.RawMessage {
	for name, value := range t.given {
		if a, _ := t.meaning(name); a.Ours == "path" && !blank(value) {
			return value
		}
	}
	return nil
}

// blank reports whether a value says nothing, as when a model fills in every argument that it knows.
func blank(value json.RawMessage) bool {
	switch string(value) {
	case "", "null", `""`, "false", "[]", "{}":
		return true
	}
	return false
}

func sameValue(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || as[string](a).Set && as[string](a) == as[string](b)
}
