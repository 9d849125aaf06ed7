package dshclient

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"iter"
	"os"
	"sync"
	"sync/atomic"
)

// A buffer passes values to a reader, and never makes its writer wait, who has other
// Sessions to serve or pings to answer. What a slow reader leaves spills to a temporary file.
type buffer[T any] struct {
	memory  chan T        // holds the oldest values
	wake    chan struct{} // has a signal after each push, and is closed after the last
	spilled atomic.Int64  // the number of unread values in the file
	file    *os.File
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// buffered runs produce in a goroutine, and yields its values and then its error.
// Leaving the loop cancels produce, and waits for it.
func buffered[T any](ctx context.Context, produce func(context.Context, func(T)) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		b := &buffer[T]{memory: make(chan T, 256), wake: make(chan struct{}, 1)}
		ctx, cancel := context.WithCancelCause(ctx)
		result := make(chan error, 1)
		go func() {
			defer close(b.wake)
			result <- produce(ctx, func(value T) {
				if err := b.push(value); err != nil {
					cancel(err)
				}
			})
		}()
		finish := sync.OnceValue(func() error {
			cause := context.Cause(ctx)
			cancel(nil)
			err := <-result
			if b.file != nil {
				_, _ = b.file.Close(), os.Remove(b.file.Name())
			}
			return cmp.Or(err, cause)
		})
		defer finish() //nolint:errcheck // A loop that was left takes no error.
		value, ok, err := b.pop()
		for ; ok && ctx.Err() == nil; value, ok, err = b.pop() {
			if !yield(value, nil) {
				return
			}
		}
		if err = cmp.Or(err, finish()); err != nil {
			yield(*new(T), err)
		}
	}
}

func (b *buffer[T]) push(value T) (err error) {
	if b.spilled.Load() == 0 && len(b.memory) < cap(b.memory) {
		b.memory <- value
	} else {
		if b.file == nil {
			if b.file, err = os.CreateTemp("", "dshclient-"); err != nil {
				return err
			}
			_ = os.Remove(b.file.Name()) // Where an open file can be removed, not even a crash leaves it behind.
			b.encoder, b.decoder = gob.NewEncoder(io.NewOffsetWriter(b.file, 0)), gob.NewDecoder(b.file)
		}
		if err = b.encoder.Encode(value); err != nil {
			return err
		}
		b.spilled.Add(1)
	}
	if len(b.wake) == 0 {
		b.wake <- struct{}{}
	}
	return nil
}

// pop waits for the next value. It reports false after the last.
func (b *buffer[T]) pop() (value T, ok bool, err error) {
	for more := true; ; _, more = <-b.wake {
		// The file is looked at first: while it has values, memory gets no newer ones.
		switch spilled := b.spilled.Load() > 0; {
		case len(b.memory) > 0:
			return <-b.memory, true, nil
		case spilled:
			err = b.decoder.Decode(&value)
			b.spilled.Add(-1)
			return value, err == nil, err
		case !more:
			return value, false, nil
		}
	}
}
