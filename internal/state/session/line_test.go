package session

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"cell/internal/chat"
)

func TestDecodeExactAgreesWithEncodingJSON(t *testing.T) {
	t.Parallel()
	const stored = `{"version":1,"role":"assistant","content":"a\n\"é\" \u00e9 \ud83d\ude00 \\","turn":12,` +
		`"setup":{"date":"x"},"media":[{"type":"image/png"}],"partial":true,` +
		`"tool_calls":[{"id":"c","type":"function","function":{"name":"ls","arguments":"{}"},"signed":{"k":[1.5e3,null]}}]}`
	const noise = "\"\\{}[],:0-.eud8 \t\x00\xff\xc3"
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		data := []byte(stored)
		for range random.IntN(3) {
			data[random.IntN(len(data))] = noise[random.IntN(len(noise))]
		}
		// The time stays whole: damage to its separators is overlooked, which loses nothing.
		data = append([]byte(`{"time":"2026-01-02T03:04:05.678Z",`), data[1:]...)
		got, want := line{Message: new(chat.Message)}, line{Message: new(chat.Message)}
		if !decodeExact(data, &got) {
			continue
		}
		accepted++
		err := json.Unmarshal(data, &want)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\n got %#v\nwant %#v, %v", data, got.Message, want.Message, err)
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d lines were accepted", accepted)
	}
}

func TestEndlessNestingIsOnlyDamage(t *testing.T) {
	t.Parallel()
	if _, err := Decode([]byte(`{"role":"assistant","reasoning":[{"signed":` + strings.Repeat("[", 10<<20))); err == nil {
		t.Error("want an error")
	}
}
