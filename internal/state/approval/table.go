package approval

import (
	"encoding/json"
	"fmt"

	"cell/internal/sys/store"
)

const version = 1

// table is one workspace's row in a file of the form
// {"version": 1, MEMBER: {WORKSPACE: ROW}}.
type table[Row any] struct{ path, member, workspace string }

func (t table[Row]) get() (row Row, err error) {
	data, err := store.ReadFile(t.path)
	if err != nil {
		return row, err
	}
	rows, err := t.decode(data)
	return rows[t.workspace], err
}

func (t table[Row]) update(change func(Row) Row) error {
	return store.Update(t.path, func(old []byte) ([]byte, error) {
		rows, err := t.decode(old)
		if err != nil {
			return nil, err
		}
		if rows == nil {
			rows = map[string]Row{}
		}
		rows[t.workspace] = change(rows[t.workspace])
		encoded, err := json.MarshalIndent(rows, "  ", "  ")
		return fmt.Appendf(nil, "{\n  \"version\": %d,\n  %q: %s\n}", version, t.member, encoded), err
	})
}

func (t table[Row]) decode(data []byte) (rows map[string]Row, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	var header struct{ Version int }
	var members map[string]json.RawMessage
	if err = json.Unmarshal(data, &header); err == nil {
		err = json.Unmarshal(data, &members)
	}
	if err := store.CheckVersion(t.path, header.Version, version); err != nil {
		return nil, err
	}
	if err == nil && members[t.member] != nil {
		err = json.Unmarshal(members[t.member], &rows)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); mend or delete it", t.path, err)
	}
	return rows, nil
}
