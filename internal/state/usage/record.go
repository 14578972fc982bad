package usage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

type counter struct {
	key string
	n   *int
}

// counters names a record's whole numbers as the file does.
func (r *Record) counters() []counter {
	return []counter{
		{"requests", &r.Requests}, {"messages", &r.Messages},
		{"input_chars", &r.InputChars}, {"output_chars", &r.OutputChars},
		{"input_tokens", &r.Input}, {"output_tokens", &r.Output},
		{"cached_tokens", &r.Cached}, {"cache_write_tokens", &r.CacheWrite},
	}
}

func decodeRecord(fields object) (r Record) {
	for _, c := range r.counters() {
		*c.n = int(gjson.Parse(fields.get(c.key)).Int())
	}
	r.Cost = gjson.Parse(fields.get("cost")).Float()
	r.Misses = decodeMisses(fields)
	r.Model = gjson.Parse(fields.get("model")).Str
	r.Parent = gjson.Parse(fields.get("parent")).Str
	return r
}

// addRecord adds to a stored record, keeping the fields that it does not know.
func addRecord(raw string, more Record) string {
	fields := split(raw)
	r := decodeRecord(fields)
	r.Add(more)
	for _, c := range r.counters() {
		fields.set(c.key, strconv.Itoa(*c.n))
	}
	// cell.cpp stores the server's own total, which need not be the sum.
	total := gjson.Parse(fields.get("total_tokens")).Int() + int64(more.Input+more.Output)
	fields.set("total_tokens", strconv.FormatInt(total, 10))
	cost := math.Round(r.Cost*1e9) / 1e9
	if cost > 0 && !math.IsInf(cost, 0) {
		fields.set("cost", strconv.FormatFloat(cost, 'f', -1, 64))
	}
	encodeMisses(&fields, r.Misses)
	if r.Model != "" {
		fields.set("model", quote(r.Model))
	}
	if r.Parent != "" {
		fields.set("parent", quote(r.Parent))
	}
	return "{" + strings.TrimSpace(string(fields.appendTo(nil, " "))) + "}"
}

// add moves the records that it changes to the end.
func (o *object) add(records map[string]Record) {
	for _, key := range slices.Sorted(maps.Keys(records)) {
		o.set(key, addRecord(o.take(key).Raw, records[key]))
	}
}

func (o *object) records() map[string]Record {
	all := make(map[string]Record, len(*o))
	for _, m := range *o {
		all[m.key] = decodeRecord(split(m.raw))
	}
	return all
}

// owner is the session whose deletion ends a session record.
func (m member) owner() string {
	return cmp.Or(gjson.Get(m.raw, "parent").Str, m.key)
}
