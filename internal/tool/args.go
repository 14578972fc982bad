package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Decode reads a call's arguments into a struct of [Arg] fields.
func Decode(arguments []byte, into any) error {
	if len(bytes.TrimSpace(arguments)) == 0 {
		return nil
	}
	err := json.Unmarshal(arguments, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "" {
		return fmt.Errorf("the arguments must be a JSON object, not a JSON %s", wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("the arguments are not valid JSON (%w); send the call again", err)
	}
	return nil
}

// Missing is the error for a required argument that was left out.
func Missing(name string) error {
	return fmt.Errorf("the argument %q is required", name)
}

// Arg is an argument as models really send it: a number or a boolean may be
// quoted, a string may be a bare number, and null or junk counts as left out.
type Arg[T string | int | float64 | bool] struct {
	Value T
	Set   bool
}

// Or returns the argument, or fallback if it was left out.
func (a Arg[T]) Or(fallback T) T {
	if a.Set {
		return a.Value
	}
	return fallback
}

// UnmarshalJSON never fails.
func (a *Arg[T]) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" || data[0] == '{' || data[0] == '[' {
		return nil
	}
	if data[0] == '"' {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	switch v := any(&a.Value).(type) {
	case *string:
		*v, a.Set = text, true
	case *bool:
		b, err := strconv.ParseBool(strings.TrimSpace(text))
		*v, a.Set = b, err == nil
	case *float64:
		*v, a.Set = number(text)
	case *int:
		f, ok := number(text)
		*v, a.Set = int(max(min(f, 1<<53), -1<<53)), ok
	}
	return nil
}

func number(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, false
	}
	return f, true
}
