package gitstate

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"cell/internal/state/undo/blob"
)

// raw is a string that survives JSON even if it is not UTF-8.
type raw string

func (r raw) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(r)), nil
}

func (r *raw) UnmarshalText(encoded []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	*r = raw(data)
	return err
}

// edit is the change of one row. An empty value means that the row is absent.
type edit struct {
	Name   raw  `json:"name"`
	Before raw  `json:"before,omitempty"`
	After  raw  `json:"after,omitempty"`
	Mixed  bool `json:"mixed,omitempty"` // someone else changed it between two of the commands
}

// conflicts reports whether making the edit to a row that is now current would lose someone else's change.
func (e edit) conflicts(current string) bool {
	return raw(current) != e.After && (raw(current) != e.Before || e.Mixed)
}

// compare returns the edits from before to after, sorted by name.
func compare(before, after map[string]string) []edit {
	var edits []edit
	for name, value := range before {
		if after[name] != value {
			edits = append(edits, edit{Name: raw(name), Before: raw(value), After: raw(after[name])})
		}
	}
	for name, value := range after {
		if _, known := before[name]; !known && value != "" {
			edits = append(edits, edit{Name: raw(name), After: raw(value)})
		}
	}
	slices.SortFunc(edits, byName)
	return edits
}

func byName(a, b edit) int { return cmp.Compare(a.Name, b.Name) }

// net returns the edits that do what first and then second do.
func net(first, second []edit) []edit {
	rows := map[raw]edit{}
	for _, e := range slices.Concat(first, second) {
		if earlier, ok := rows[e.Name]; ok {
			e.Mixed = e.Mixed || earlier.Mixed || earlier.After != e.Before
			e.Before = earlier.Before
		}
		rows[e.Name] = e
	}
	maps.DeleteFunc(rows, func(_ raw, e edit) bool { return e.Before == e.After })
	return slices.SortedFunc(maps.Values(rows), byName)
}

func reverse(edits []edit) []edit {
	edits = slices.Clone(edits)
	for i, e := range edits {
		edits[i].Before, edits[i].After = e.After, e.Before
	}
	return edits
}

// maxInline is the size up to which a command's edits are kept in the change itself.
const maxInline = 4 << 10

// batch is a set of edits: a few in place, or many as the two tables of their rows.
type batch struct {
	Edits  []edit `json:"edits,omitempty"`
	Before table  `json:"before,omitempty"`
	After  table  `json:"after,omitempty"`
	Rows   int    `json:"rows,omitempty"` // the number of edits in the tables
}

// series is the batches that were made to one part of the repository, in order.
type series []batch

func newSeries(blobs Blobs, edits []edit) (series, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	size := 0
	before, after := map[string]string{}, map[string]string{}
	for _, e := range edits {
		size += len(e.Name) + len(e.Before) + len(e.After)
		before[string(e.Name)], after[string(e.Name)] = string(e.Before), string(e.After)
	}
	if size <= maxInline {
		return series{{Edits: edits}}, nil
	}
	b := batch{Rows: len(edits)}
	var err error
	if b.Before, err = storeTable(blobs, before); err != nil {
		return nil, err
	}
	b.After, err = storeTable(blobs, after)
	return series{b}, err
}

func (s series) then(next series) series {
	var joined series
	for _, b := range slices.Concat(s, next) {
		last := len(joined) - 1
		if last < 0 || (joined[last].Rows == 0) != (b.Rows == 0) || !slices.Equal(joined[last].After, b.Before) {
			joined = append(joined, b)
			continue
		}
		// Either both are in place, or both are tables of the same rows, and the second starts where the first ends.
		b.Edits, b.Before = net(joined[last].Edits, b.Edits), joined[last].Before
		joined = joined[:last]
		if len(b.Edits) > 0 || !slices.Equal(b.Before, b.After) {
			joined = append(joined, b)
		}
	}
	return joined
}

func (s series) reversed() series {
	var back series
	for _, b := range slices.Backward(s) {
		back = append(back, batch{Edits: reverse(b.Edits), Before: b.After, After: b.Before, Rows: b.Rows})
	}
	return back
}

func (s series) blobs() []blob.Sum {
	var sums []blob.Sum
	for _, b := range s {
		sums = append(append(sums, b.Before...), b.After...)
	}
	return sums
}

// load returns the net edits.
func (s series) load(blobs Blobs) ([]edit, error) {
	var edits []edit
	for _, b := range s {
		stored, err := compareTables(blobs, b.Before, b.After)
		if err != nil {
			return nil, err
		}
		edits = net(edits, slices.Concat(b.Edits, stored))
	}
	return edits, nil
}

// compareTables loads only the blobs in which two tables differ.
func compareTables(blobs Blobs, before, after table) ([]edit, error) {
	old, err := before.without(after).load(blobs)
	if err != nil {
		return nil, err
	}
	current, err := after.without(before).load(blobs)
	return compare(old, current), err
}
