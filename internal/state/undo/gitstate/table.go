package gitstate

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	"cell/internal/state/undo/blob"
)

// table is a stored map from names to values. Its rows are sorted and cut into blobs after certain names, so two
// tables that differ in a few rows share all their other blobs.
type table []blob.Sum

const (
	rowsPerBlob = 2048 // on average
	fullBlob    = 8 << 20
)

var errDamaged = errors.New("a stored record of the repository is damaged")

// tableWriter stores rows, which must come in order.
type tableWriter struct {
	blobs Blobs
	rows  []byte
	table table
	err   error
}

func (w *tableWriter) add(name, value []byte) {
	w.rows = appendField(appendField(w.rows, name), value)
	if crc32.ChecksumIEEE(name)%rowsPerBlob == 0 || len(w.rows) > fullBlob {
		w.cut()
	}
}

func (w *tableWriter) cut() {
	if len(w.rows) > 0 && w.err == nil {
		var sum blob.Sum
		sum, w.err = w.blobs.Put(slices.Clone(w.rows))
		w.table = append(w.table, sum)
	}
	w.rows = w.rows[:0]
}

func (w *tableWriter) finish() (table, error) {
	w.cut()
	return w.table, w.err
}

func storeTable(blobs Blobs, rows map[string]string) (table, error) {
	w := tableWriter{blobs: blobs}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		w.add([]byte(name), []byte(rows[name]))
	}
	return w.finish()
}

func (t table) load(blobs Blobs) (map[string]string, error) {
	rows := map[string]string{}
	for _, sum := range t {
		data, err := blobs.Get(sum)
		if err != nil {
			return nil, err
		}
		if err := decodeRows(string(data), rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// without returns the blobs of t that other does not share.
func (t table) without(other table) table {
	return slices.DeleteFunc(slices.Clone(t), func(sum blob.Sum) bool { return slices.Contains(other, sum) })
}

func appendField[T ~string | ~[]byte](data []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
}

// splitFields reverses appendField. The number of fields must be a multiple of perRow.
func splitFields(data string, perRow int) ([]string, error) {
	var fields []string
	for len(data) >= 4 {
		size := int64(binary.BigEndian.Uint32([]byte(data[:4])))
		if size > int64(len(data)-4) {
			break
		}
		fields = append(fields, data[4:4+size])
		data = data[4+size:]
	}
	if data != "" || len(fields)%perRow != 0 {
		return nil, errDamaged
	}
	return fields, nil
}

func encodeRows(rows map[string]string) string {
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		data = appendField(appendField(data, name), rows[name])
	}
	return string(data)
}

func decodeRows(data string, into map[string]string) error {
	fields, err := splitFields(data, 2)
	for row := range slices.Chunk(fields, 2) {
		into[row[0]] = row[1]
	}
	return err
}
