package crash

import (
	"context"
	"testing"
)

func TestGuardTidiesOnlyOnAPanicAndPassesItOn(t *testing.T) {
	t.Parallel()
	tidied := 0
	ctx := context.WithoutCancel(Before(t.Context(), func() { tidied++ }))
	run := func(ctx context.Context, f func()) (p any) {
		defer func() { p = recover() }()
		defer Guard(ctx)
		f()
		return nil
	}
	p := run(ctx, func() {})
	if p != nil || tidied != 0 {
		t.Errorf("with no panic: got %v, tidied %d times", p, tidied)
	}
	for _, ctx := range []context.Context{ctx, t.Context()} {
		p := run(ctx, func() { panic("fault") })
		if p != "fault" || tidied != 1 {
			t.Errorf("got %v, tidied %d times", p, tidied)
		}
	}
}
