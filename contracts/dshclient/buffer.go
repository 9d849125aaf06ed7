package dshclient

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"sync"
	"sync/atomic"
)

// MaxBacklog is how many bytes a stream keeps in its temporary file, which is emptied once the
// loop has caught up. Past it, the stream is stopped as by a cancellation, with [ErrBacklog].
const MaxBacklog = 1 << 30

// A buffer passes values to a reader, and never makes its writer wait, who has other
// Sessions to serve or pings to answer. What a slow reader leaves spills to a temporary file.
type buffer[T any] struct {
	memory  chan T        // holds the oldest values
	wake    chan struct{} // has a signal after each push, and is closed after the last
	spilled atomic.Int64  // the number of unread values in the file
	limit   int64         // of the file's size
	file    *os.File
	writer  *io.OffsetWriter
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// buffered runs produce in a goroutine, and yields its values and then its error.
// Leaving the loop cancels produce, and waits for it.
func buffered[T any](ctx context.Context, limit int64, produce func(context.Context, func(T)) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		b := &buffer[T]{memory: make(chan T, 256), wake: make(chan struct{}, 1), limit: limit}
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

func (b *buffer[T]) push(value T) error {
	if b.spilled.Load() == 0 && len(b.memory) < cap(b.memory) {
		b.memory <- value
	} else if err := b.spill(value); err != nil {
		return err
	}
	if len(b.wake) == 0 {
		b.wake <- struct{}{}
	}
	return nil
}

func (b *buffer[T]) spill(value T) (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "dshclient-"); err != nil {
			return err
		}
		_ = os.Remove(b.file.Name()) // Where an open file can be removed, not even a crash leaves it behind.
	}
	if b.spilled.Load() == 0 { // The reader is done with the file, so it begins again.
		b.writer = io.NewOffsetWriter(b.file, 0)
		b.encoder, b.decoder = gob.NewEncoder(b.writer), gob.NewDecoder(io.NewSectionReader(b.file, 0, math.MaxInt64))
		err = b.file.Truncate(0)
	} else if size, _ := b.writer.Seek(0, io.SeekCurrent); size >= b.limit {
		return fmt.Errorf("%w (the limit is %d MiB)", ErrBacklog, b.limit>>20)
	}
	if err = cmp.Or(err, b.encoder.Encode(value)); err == nil {
		b.spilled.Add(1)
	}
	return err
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
