package chat

// Usage counts the tokens of one request or of many, the same way for every style.
type Usage struct {
	Input      int `json:"input_tokens"` // the whole prompt, cached or not
	Output     int `json:"output_tokens"`
	Cached     int `json:"cached_tokens,omitempty"`      // the part of Input read from the cache
	CacheWrite int `json:"cache_write_tokens,omitempty"` // the part of Input written to it
	// HourWrite is the part of one request's CacheWrite that is kept for an hour, at a
	// higher price. It serves only to work out Cost.
	HourWrite int `json:"-"`
	// Cost is in US dollars, and zero where the price is not known.
	Cost float64 `json:"cost,omitempty"`
}

// Add counts v into u.
func (u *Usage) Add(v Usage) {
	u.Input += v.Input
	u.Output += v.Output
	u.Cached += v.Cached
	u.CacheWrite += v.CacheWrite
	u.Cost += v.Cost
}

// CacheRate is the percentage of input read from the cache. Writes are misses.
func (u Usage) CacheRate() float64 {
	if u.Input == 0 {
		return 0
	}
	return 100 * float64(u.Cached) / float64(u.Input)
}
