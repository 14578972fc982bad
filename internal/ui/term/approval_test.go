package term

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"cell/internal/chat"
)

func TestEarlyArrowsDoNotApprove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newView(&screen{out: io.Discard, size: func() (int, int) { return 80, 24 }}, false, false)
		ask := func() *approval {
			return newApproval(v, chat.Question{Twice: true, Choices: []chat.Choice{
				{Name: "yes", Verdict: chat.Yes}, {Name: "no", Verdict: chat.No},
			}})
		}
		upAndEnter := func(a *approval, after time.Duration) chat.Verdict {
			time.Sleep(after)
			a.move("up")
			answer, _ := a.enter()
			return answer.Verdict
		}
		if upAndEnter(ask(), 0) != chat.No {
			t.Error("an arrow counted at once")
		}
		for wait, want := range map[time.Duration]chat.Verdict{0: chat.No, time.Second: chat.Yes} {
			a := ask()
			first, second := upAndEnter(a, time.Second), upAndEnter(a, wait)
			if first != chat.Nobody || second != want {
				t.Errorf("confirming after %s gave %v and then %v", wait, first, second)
			}
		}
	})
}

func TestEscapesThatRewind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var e escapes
		for i, c := range []struct {
			after      time.Duration
			key        string
			idle, want bool
		}{
			{key: "esc"}, {key: "esc", idle: true}, {key: "esc", idle: true},
			{after: time.Second, key: "esc", idle: true},
			{after: time.Second, key: "esc", idle: true},
			{key: "left", idle: true},
			{key: "esc", idle: true},
			{after: 200 * time.Millisecond, key: "esc", idle: true, want: true},
			{after: time.Second, key: "alt+esc", idle: true, want: true},
		} {
			time.Sleep(c.after)
			if e.twice(c.key, c.idle) != c.want {
				t.Errorf("key %d: want %t", i, c.want)
			}
		}
	})
}
