package memo_test

import (
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/internal/memo"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	var squares memo.Map[int, int]
	var calls atomic.Int32
	var askers sync.WaitGroup
	for i := range 30 {
		askers.Go(func() {
			n := i % 3
			assert.Equal(t, n*n, squares.Get(n, func() int { calls.Add(1); return n * n }))
		})
	}
	askers.Wait()
	assert.EqualValues(t, 3, calls.Load())

	_, _ = squares.Try(7, func() (int, error) { return 0, io.EOF })
	_, err := squares.Try(7, func() (int, error) { return 49, nil })
	assert.Equal(t, io.EOF, err)

	squares.DeleteFunc(func(n int) bool { return n == 1 })
	assert.Equal(t, map[int]int{0: 0, 2: 4}, maps.Collect(squares.All()))
}
