package search

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"cell/internal/sys/crash"
	"cell/internal/sys/walk"
)

const (
	// batchSize is how many files a scanner takes at once. Most files take less
	// time to search than a goroutine takes to wake.
	batchSize = 64
	// lead is how many batches each scanner may run ahead of the consumer, so that
	// one large file, or a scanner that has lost its core, does not stall the rest.
	lead        = 16
	maxScanners = 12
)

type batch struct {
	files []scanned
	done  chan struct{}
}

// scanAll searches files in parallel, and yields them in the order of the walk.
// It runs only so far ahead of its consumer, and leaves no goroutine behind.
func scanAll(ctx context.Context, q *query, files func(context.Context) iter.Seq2[walk.File, error]) iter.Seq[scanned] {
	return func(yield func(scanned) bool) {
		var wg sync.WaitGroup
		defer wg.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()

		scanners := min(runtime.GOMAXPROCS(0), maxScanners)
		todo, ordered := make(chan batch, lead*scanners), make(chan batch, lead*scanners)
		wg.Go(func() {
			defer close(todo)
			defer close(ordered)
			defer crash.Guard(ctx)
			for b := range batches(q, files(ctx)) {
				select {
				case ordered <- b:
					todo <- b
				case <-ctx.Done():
					return
				}
			}
		})
		for range scanners {
			wg.Go(func() { scanBatches(ctx, q, todo) })
		}
		for b := range ordered {
			<-b.done
			for _, f := range b.files {
				if !yield(f) {
					return
				}
			}
		}
	}
}

func batches(q *query, files iter.Seq2[walk.File, error]) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		next := make([]scanned, 0, batchSize)
		for f, err := range files {
			if err != nil || q.wants(f) {
				next = append(next, scanned{File: f, err: err})
			}
			if len(next) == batchSize {
				if !yield(batch{next, make(chan struct{})}) {
					return
				}
				next = make([]scanned, 0, batchSize)
			}
		}
		yield(batch{next, make(chan struct{})})
	}
}

func scanBatches(ctx context.Context, q *query, todo <-chan batch) {
	defer crash.Guard(ctx)
	var s *scanner
	for b := range todo {
		if s == nil { // a small search needs only one
			s = newScanner(ctx, q)
		}
		// What follows a report's worth of hits is never shown, so is not kept.
		for i, hits, size := 0, 0, 0; i < len(b.files) && !q.overflows(hits, size); i++ {
			if f := &b.files[i]; f.err == nil && ctx.Err() == nil {
				f.hitList, f.err = s.scan(f.Real)
				hits, size = hits+len(f.hits), size+f.size
			}
		}
		close(b.done)
	}
}
