package chat

import (
	"fmt"
	"strconv"
	"strings"
)

// Think is how hard a model is asked to reason.
type Think int

// The levels. ThinkOff sends nothing, so the model's own default applies.
const (
	ThinkOff Think = iota
	ThinkLow
	ThinkMed
	ThinkHigh
	ThinkMax
)

func (t Think) String() string {
	return [...]string{"off", "low", "med", "high", "max"}[t]
}

// ParseThink reads a level's name or its number.
func ParseThink(s string) (Think, error) {
	name := strings.ToLower(strings.TrimSpace(s))
	if name == "medium" {
		return ThinkMed, nil
	}
	for t := ThinkOff; t <= ThinkMax; t++ {
		if name == t.String() || name == strconv.Itoa(int(t)) {
			return t, nil
		}
	}
	return ThinkOff, fmt.Errorf("unknown think level %q: use off, low, med, high, max or 0 to 4", s)
}

// Mode is how much an agent may do.
type Mode string

// The modes.
const (
	ReadOnly   Mode = "read-only"
	EditOnly   Mode = "edit-only"
	FullAccess Mode = "full-access"
)

// ParseMode reads a mode's name or its alias.
func ParseMode(s string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "read-only", "readonly":
		return ReadOnly, nil
	case "edit-only", "edit":
		return EditOnly, nil
	case "full-access", "full":
		return FullAccess, nil
	}
	return "", fmt.Errorf("unknown sandbox mode %q: use read-only, edit-only or full-access", s)
}
