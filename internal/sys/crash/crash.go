// Package crash lets a front end clean up, such as by restoring the terminal, before a
// panic ends the process. A panic runs only its own goroutine's deferred calls, so
// every goroutine must defer [Guard] with a context that descends from the one
// [Before] returned.
package crash

import "context"

type key struct{}

// Before returns a context whose guarded goroutines call cleanUp if they panic.
func Before(ctx context.Context, cleanUp func()) context.Context {
	return context.WithValue(ctx, key{}, cleanUp)
}

// Guard is deferred at the top of a goroutine. On a panic it calls ctx's clean-up
// function, if any, and then panics again.
func Guard(ctx context.Context) {
	if p := recover(); p != nil {
		if cleanUp, ok := ctx.Value(key{}).(func()); ok {
			cleanUp()
		}
		panic(p)
	}
}
