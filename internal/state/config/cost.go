package config

import (
	"fmt"
	"math"
	"strconv"
)

// ParseMaxCost reads a limit in US dollars. Zero is refused, since it could be meant as
// no limit or as no spending.
func ParseMaxCost(word string) (float64, error) {
	dollars, err := strconv.ParseFloat(word, 64)
	if err == nil && dollars > 0 && !math.IsInf(dollars, 0) {
		return dollars, nil
	}
	return 0, fmt.Errorf("%.40q is not a limit: give US dollars as a number above 0, such as 5 or 0.25", word)
}

// decodeMaxCost makes a bad limit an error, since ignoring it would leave spending unbounded.
func (c *Config) decodeMaxCost(f field) (err error) {
	if f.absent() {
		return nil
	}
	c.MaxCost, err = ParseMaxCost(f.word())
	if err != nil {
		return fmt.Errorf("%s: max_cost: %w", f.doc.at(f.v), err)
	}
	return nil
}
