// Package crash lets a front end tidy up before a panic ends the process. A
// panic runs only its own goroutine's deferred calls, so each goroutine has to ask.
package crash

import "context"

type key struct{}

// Before returns a context whose guarded goroutines call tidy if they panic.
func Before(ctx context.Context, tidy func()) context.Context {
	return context.WithValue(ctx, key{}, tidy)
}

// Guard is deferred at the top of a goroutine. The panic goes on after the tidying.
func Guard(ctx context.Context) {
	if p := recover(); p != nil {
		if tidy, ok := ctx.Value(key{}).(func()); ok {
			tidy()
		}
		panic(p)
	}
}
