package packed

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type tree struct {
	name     string
	signed   int
	small    int32
	on       bool
	id       [3]byte
	children []tree
	next     *tree
	counts   map[[2]string][]int
	address  url.URL
	left     error `packed:"-"`
}

func sample() tree {
	leaf := tree{name: "é", signed: -5, small: -1, on: true, id: [3]byte{1, 200, 3}, address: url.URL{Scheme: "a", Host: "b"}}
	return tree{children: []tree{leaf, {}}, next: &leaf, counts: map[[2]string][]int{{"a", "b"}: {1 << 30}, {}: nil}}
}

func TestAValueComesBack(t *testing.T) {
	want, stored := sample(), sample()
	stored.left = assert.AnError
	var got tree
	data := Encode(&stored)
	require.True(t, Decode(data, &got))
	assert.Equal(t, want, got)
	for length := range len(data) {
		assert.False(t, Decode(data[:length], new(tree)), "cut to %d bytes", length)
	}
	assert.False(t, Decode(data+"a", new(tree)))
}

func FuzzDecode(f *testing.F) {
	seed := sample()
	f.Add(Encode(&seed))
	f.Fuzz(func(t *testing.T, data string) {
		var first tree
		if Decode(data, &first) {
			assert.Equal(t, first.name, func() (again tree) { Decode(Encode(&first), &again); return again }().name)
		}
	})
}
