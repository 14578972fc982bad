package celltest

import (
	"context"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is there to end a hung test with a useful
// message, so it is far longer than anything takes on a busy machine.
const patience = 2 * time.Minute

// Contains fails the test unless text has every one of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%.4000s", part, text)
		}
	}
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(condition, nil) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

// Await is [Eventually] for a script, which runs outside the test's goroutine.
// It gives up quietly once ctx is done.
func Await(ctx context.Context, condition func() bool) {
	for ctx.Err() == nil && !poll(condition, ctx.Done()) {
		continue // the test's own wait runs out first, and says what hung
	}
}

// poll reports whether the condition came to hold before stop closed or patience ran out.
func poll(condition func() bool, stop <-chan struct{}) bool {
	deadline := time.After(patience)
	for !condition() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-stop:
			return condition()
		case <-deadline:
			return false
		}
	}
	return true
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is used as must(os.ReadFile(name))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}
