// Package parallel spreads work over the cores, and waits for work.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Map returns do(item) for each item, in order, using every core. Its error is
// that of the first item that fails, so it is the same on every run.
func Map[In, Out any](ctx context.Context, items []In, do func(In) (Out, error)) ([]Out, error) {
	var (
		results = make([]Out, len(items))
		errs    = make([]error, len(items))
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(items) {
					return
				}
				if results[i], errs[i] = do(items[i]); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return results, nil
}

// Start begins some work, and returns the function that waits for its result.
// That function may be called any number of times.
func Start[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go result() //nolint:errcheck // whoever waits gets the error
	return result
}

// Either returns a context that ends with ctx or with other, for the same cause.
func Either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() { stop(); cancel(nil) }
}

// Sleep waits for d, or returns the cause of the context's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
