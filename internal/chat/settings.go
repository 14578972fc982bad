package chat

import (
	"fmt"
	"strconv"
	"strings"
)

// Think is how hard a model is asked to reason.
type Think int

// The levels.
const (
	ThinkAuto Think = iota // the model's usual level for work
	ThinkOff               // the lowest level that the model has
	ThinkLow
	ThinkMed
	ThinkHigh
	ThinkMax
)

func (t Think) String() string {
	return [...]string{"auto", "off", "low", "med", "high", "max"}[t]
}

// number is how people and files count the levels: 0 for off to 4 for max. Auto has none.
func (t Think) number() string { return strconv.Itoa(int(t - ThinkOff)) }

// ParseThink reads a level's name or its number.
func ParseThink(s string) (Think, error) {
	name := strings.ToLower(strings.TrimSpace(s))
	if name == "medium" {
		return ThinkMed, nil
	}
	for t := ThinkAuto; t <= ThinkMax; t++ {
		if name == t.String() || t != ThinkAuto && name == t.number() {
			return t, nil
		}
	}
	return ThinkAuto, fmt.Errorf("unknown think level %q: use auto, off, low, med, high, max or 0 to 4", s)
}

// MarshalJSON writes the level's number, or "auto".
func (t Think) MarshalJSON() ([]byte, error) {
	if t == ThinkAuto {
		return []byte(`"auto"`), nil
	}
	return []byte(t.number()), nil
}

// UnmarshalJSON reads a level's number or name. Anything else is auto, so that a file
// which was edited by hand still opens.
func (t *Think) UnmarshalJSON(data []byte) error {
	*t, _ = ParseThink(strings.Trim(string(data), `"`))
	return nil
}

// Mode is how much an agent may do.
type Mode string

// The modes.
const (
	ReadOnly   Mode = "read-only"
	EditOnly   Mode = "edit-only"
	FullAccess Mode = "full-access"
	// Auto runs commands in the jail, and asks only about what cannot be taken back.
	Auto Mode = "auto"
	// Plan runs commands on a layer that is thrown away, and changes nothing.
	Plan Mode = "plan"
)

// ChangesNothing reports whether the mode keeps an agent from changing anything.
func (m Mode) ChangesNothing() bool { return m == ReadOnly || m == Plan }

// ParseMode reads a mode's name or its alias.
func ParseMode(s string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "auto":
		return Auto, nil
	case "plan":
		return Plan, nil
	case "read-only", "readonly":
		return ReadOnly, nil
	case "edit-only", "edit":
		return EditOnly, nil
	case "full-access", "full":
		return FullAccess, nil
	}
	return "", fmt.Errorf("unknown sandbox mode %q: use auto, plan, read-only, edit-only or full-access", s)
}
