package dshclient

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bursts streams rounds of 1 KiB values, with a limit of 1 MiB. The loop stands still during each
// round, and catches up before the next. It returns how many values came, and the error after them.
func bursts(t *testing.T, rounds, size int) (read int, err error) {
	type value struct {
		Seq  int
		Text string
	}
	sent, caughtUp := make(chan struct{}, rounds), make(chan struct{}, rounds)
	for v, err := range buffered(t.Context(), 1<<20, func(ctx context.Context, emit func(value)) error {
		for round := range rounds {
			for i := range size {
				emit(value{round*size + i, strings.Repeat("x", 1<<10)})
			}
			sent <- struct{}{}
			select {
			case <-caughtUp:
			case <-ctx.Done():
			}
		}
		return nil
	}) {
		if err != nil {
			return read, err
		}
		require.Equal(t, read, v.Seq)
		if read++; read%size == 1 {
			<-sent
		} else if read%size == 0 {
			caughtUp <- struct{}{}
		}
	}
	return read, nil
}

func TestABacklogPastTheLimitEndsTheStream(t *testing.T) {
	_, err := bursts(t, 1, 2000)
	assert.ErrorIs(t, err, ErrBacklog)
	assert.ErrorContains(t, err, "the limit is 1 MiB")
}

func TestWhatWasReadDoesNotCountAsBacklog(t *testing.T) {
	read, err := bursts(t, 5, 1000)
	assert.NoError(t, err)
	assert.Equal(t, 5000, read)
}
