package lists_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/internal/lists"
)

func TestFindGivesTheFirstMatchOrZero(t *testing.T) {
	isEven := func(n int) bool { return n%2 == 0 }
	assert.Equal(t, 2, lists.Find([]int{1, 2, 4}, isEven))
	assert.Zero(t, lists.Find([]int{1, 3}, isEven))
}

func TestMapKeepsTheOrder(t *testing.T) {
	assert.Equal(t, []string{"2", "1"}, lists.Map([]int{2, 1}, strconv.Itoa))
	assert.Nil(t, lists.Map([]int{}, strconv.Itoa))
}
