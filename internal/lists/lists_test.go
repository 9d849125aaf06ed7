package lists_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dshlock/dshlock/internal/lists"
)

func length(word string) int  { return len(word) }
func isLong(word string) bool { return len(word) > 1 }

func TestResultsKeepTheOrderAndLeaveTheArgumentAlone(t *testing.T) {
	words := strings.Fields("c bb a dd c")
	assert.Equal(t, []int{1, 2, 1, 2, 1}, lists.Map(words, length))
	assert.Equal(t, []string{"bb", "dd"}, lists.Filter(words, isLong))
	assert.Equal(t, "bb", lists.Find(words, isLong))
	assert.Equal(t, [][]string{{"c", "a", "c"}, {"bb", "dd"}}, lists.GroupBy(words, length))
	assert.Equal(t, []string{"c", "bb"}, lists.FirstOfEach(words, length))
	assert.Equal(t, []string{"c", "bb", "a", "dd"}, lists.Unique(words))
	assert.Equal(t, []string{"a", "bb", "c", "dd"}, lists.SortedSet(words))
	assert.Equal(t, strings.Fields("c bb a dd c"), words)
}

func TestAResultWithNoItemsIsNil(t *testing.T) {
	assert.Nil(t, lists.Map([]string{}, length))
	assert.Nil(t, lists.Filter([]string{"a"}, isLong))
	assert.Empty(t, lists.Find([]string{"a"}, isLong))
	assert.Nil(t, lists.GroupBy([]string{}, length))
	assert.Nil(t, lists.Unique([]string{}))
	assert.Nil(t, lists.SortedSet([]string{}))
}
