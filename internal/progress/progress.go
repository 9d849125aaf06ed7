// Package progress carries news of slow work to whoever shows it.
package progress

import (
	"context"
	"fmt"
)

type key struct{}

// With returns a context whose steps go to show. It may be called from
// several goroutines at once.
func With(ctx context.Context, show func(step string)) context.Context {
	return context.WithValue(ctx, key{}, show)
}

// Stepf says, in a few words, what the work under ctx is doing now. An empty
// step says that there is nothing to show until the next one.
func Stepf(ctx context.Context, format string, args ...any) {
	if show, ok := ctx.Value(key{}).(func(string)); ok {
		show(fmt.Sprintf(format, args...))
	}
}
