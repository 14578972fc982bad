package chat

import (
	"encoding/json"
	"testing"
)

func TestStoredThinkLevelsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for stored, want := range map[string]Think{
		"0": ThinkOff, "1": ThinkLow, "2": ThinkMed, "3": ThinkHigh, "4": ThinkMax, `"auto"`: ThinkAuto,
	} {
		got := ThinkLow
		err := json.Unmarshal([]byte(stored), &got)
		written, _ := json.Marshal(want)
		if err != nil || got != want || string(written) != stored {
			t.Errorf("%s is read as %v (%v), and %v is written as %s", stored, got, err, want, written)
		}
	}
	for _, bad := range []string{"-1", "5", ""} {
		if _, err := ParseThink(bad); err == nil {
			t.Errorf("%q is taken for a level", bad)
		}
	}
}
