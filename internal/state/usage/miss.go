package usage

import (
	"fmt"
	"math"
	"strconv"

	"github.com/tidwall/gjson"
)

// Cause is why a request missed the prompt cache.
type Cause int

// The causes.
const (
	Compaction Cause = iota
	Setup
	OtherModel
	Pause
	Rejection
	Unexplained
	causes
)

// key is the cause's name in the file.
func (c Cause) key() string {
	return [causes]string{"compaction", "setup", "model", "pause", "rejection", "unexplained"}[c]
}

func (c Cause) String() string {
	return [causes]string{
		"a compaction", "a changed system message or tools", "another model or think level",
		"a pause longer than the cache lives", "a rejected attachment or reasoning", "unexplained",
	}[c]
}

// Miss counts the requests that paid in full for input that the cache could have held.
type Miss struct {
	Requests int
	Tokens   int
	Cost     float64 // US dollars, beyond what reading the tokens from the cache costs
}

// Misses has a [Miss] for each [Cause].
type Misses [causes]Miss

// Add counts other into m.
func (m *Misses) Add(other Misses) {
	for cause, miss := range other {
		m[cause].Requests += miss.Requests
		m[cause].Tokens += miss.Tokens
		m[cause].Cost += miss.Cost
	}
}

const missesKey = "cache_misses"

func decodeMisses(fields object) (m Misses) {
	stored := gjson.Parse(fields.get(missesKey))
	if !stored.IsObject() {
		return m
	}
	for cause := range causes {
		miss := stored.Get(cause.key())
		m[cause] = Miss{int(miss.Get("requests").Int()), int(miss.Get("tokens").Int()), miss.Get("cost").Float()}
	}
	return m
}

// encodeMisses puts m into a record's fields, keeping the causes that it does not know.
func encodeMisses(fields *object, m Misses) {
	if m == (Misses{}) {
		return
	}
	var stored object
	if gjson.Parse(fields.get(missesKey)).IsObject() {
		stored = split(fields.get(missesKey))
	}
	for cause := range causes {
		miss := m[cause]
		cost := math.Round(miss.Cost*1e9) / 1e9
		if miss.Requests > 0 && !math.IsInf(cost, 0) && !math.IsNaN(cost) {
			stored.set(cause.key(), fmt.Sprintf(`{"requests": %d, "tokens": %d, "cost": %s}`,
				miss.Requests, miss.Tokens, strconv.FormatFloat(cost, 'f', -1, 64)))
		}
	}
	fields.set(missesKey, "{"+string(stored.appendTo(nil, ""))+"}")
}
