package job

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"cell/internal/state/config"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// DefaultFile is the job file that is read when none is named.
const DefaultFile = "teamwork.workflow.json"

// MaxFile is the size of the largest job file, in bytes.
const MaxFile = 1 << 20

// Fields is a plan, or one child of it, as it was written: not yet checked.
type Fields map[string]json.RawMessage

// Set gives a field a value.
func (f Fields) Set(key string, value any) {
	f[key], _ = json.Marshal(value) // callers give strings, lists of them, and Fields
}

// Has reports whether a field says anything. Some models fill in every field of
// a schema, with null or an empty value for those they do not mean.
func (f Fields) Has(key string) bool {
	value := f[key]
	if blank(value) {
		return false
	}
	nests := value[0] == '[' || value[0] == '{'
	return !nests || len(bytes.TrimSpace(value[1:len(value)-1])) > 0
}

func blank(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == `""`
}

// ReadFile reads a job file, which errors call name.
func ReadFile(path, name string) (Fields, error) {
	// Opening a pipe would block.
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no job file %s", name)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFile {
		return nil, fmt.Errorf("%s is over 1 MiB; put long material in files that the children read", name)
	}
	return parseFile(name, data)
}

func parseFile(name string, data []byte) (fields Fields, err error) {
	data, err = config.Standardize(name, data)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return nil, fmt.Errorf(`%s must hold one object, such as {"stages": […]}`, name)
	}
	return fields, nil
}

// object reads the fields at one place in a plan. All the objects of a plan share
// its first error, so reading goes on regardless and is checked once.
type object struct {
	Fields
	path string // empty, or ending in a dot
	err  *error
}

func (o object) fail(key, format string, args ...any) {
	*o.err = cmp.Or(*o.err, fmt.Errorf("%s%s: %s", o.path, key, fmt.Sprintf(format, args...)))
}

// only refuses the fields that are not among these.
func (o object) only(known ...string) {
	for _, key := range slices.Sorted(maps.Keys(o.Fields)) {
		if *o.err == nil && !slices.Contains(known, key) && o.Has(key) {
			key = text.Excerpt(key, 40)
			o.fail(key, "unknown field; did you mean %q? The fields here are %s", text.Nearest(key, known),
				strings.Join(known, ", "))
		}
	}
}

func scalar[T string | bool | float64](o object, key, want string) (value tool.Arg[T]) {
	if raw := o.Fields[key]; !blank(raw) && (json.Unmarshal(raw, &value) != nil || !value.Set) {
		o.fail(key, "must be %s, not %s", want, text.Excerpt(string(raw), 40))
	}
	return value
}

func (o object) text(key string) string {
	return strings.TrimSpace(scalar[string](o, key, "text").Value)
}

func (o object) flag(key string) tool.Arg[bool] { return scalar[bool](o, key, "true or false") }

// count returns a whole number from 0 to most.
func (o object) count(key string, most int) int {
	want := fmt.Sprint("a whole number from 0 to ", most)
	n := scalar[float64](o, key, want).Value
	if n < 0 || n > float64(most) || n != math.Trunc(n) {
		o.fail(key, "must be %s, not %v", want, n)
		return 0
	}
	return int(n)
}

// choice returns one of the words, or "".
func (o object) choice(key string, words ...string) string {
	word := strings.ToLower(o.text(key))
	if word != "" && !slices.Contains(words, word) {
		o.fail(key, "must be %s, not %.40q", strings.Join(words, " or "), word)
	}
	return word
}

// nested decodes a list or an object, which a model may have put in a string.
func nested(raw json.RawMessage, into any) bool {
	var quoted string
	if json.Unmarshal(raw, &quoted) == nil {
		raw, _ = config.Standardize("", []byte(quoted))
	}
	return json.Unmarshal(raw, into) == nil
}

// texts reads a list of strings, or just one.
func (o object) texts(key string) (list []string) {
	raw := o.Fields[key]
	if blank(raw) || nested(raw, &list) {
		return list
	}
	return []string{scalar[string](o, key, "a list of paths").Value}
}

func (o object) enter(key string, raw json.RawMessage) object {
	inner := object{path: o.path + key + ".", err: o.err}
	if !nested(raw, &inner.Fields) {
		o.fail(key, "must be an object, not %s", text.Excerpt(string(raw), 40))
	}
	return inner
}

// objects reads a list that must not be empty.
func (o object) objects(key string) (list []object) {
	var items []json.RawMessage
	if raw := o.Fields[key]; !blank(raw) && !nested(raw, &items) {
		o.fail(key, "must be a list of objects, not %s", text.Excerpt(string(raw), 40))
	}
	if len(items) == 0 {
		o.fail(key, "must not be empty")
	}
	for i := 0; i < len(items) && *o.err == nil; i++ {
		list = append(list, o.enter(fmt.Sprintf("%s[%d]", key, i), items[i]))
	}
	return list
}
