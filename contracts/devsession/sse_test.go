package devsession

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readEvents(r io.Reader) (all []string, err error) {
	for events := newEventReader(r); ; {
		data, err := events.next()
		if err != nil {
			return all, err
		}
		all = append(all, string(data))
	}
}

func TestEventReader(t *testing.T) {
	const stream = "\ufeffdata: a\n\n: comment\n\nevent: x\nid: 1\ndata:b\ndata:  c\n\n\ndata: {}"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		all, err := readEvents(strings.NewReader(strings.ReplaceAll(stream, "\n", end)))
		assert.Equal(t, io.EOF, err)
		assert.Equal(t, []string{"a", "b\n c", "{}"}, all)
	}
}

func TestFrameSizeLimit(t *testing.T) {
	all, err := readEvents(strings.NewReader("data: " + strings.Repeat("x", MaxFrameSize) + "\r\n\r\n"))
	assert.Equal(t, io.EOF, err)
	assert.Len(t, all, 1)

	line := "data: " + strings.Repeat("x", 1<<16) + "\n"
	_, err = readEvents(strings.NewReader(strings.Repeat(line, MaxFrameSize>>16+1)))
	assert.ErrorIs(t, err, ErrTooLarge)
}

// The events do not depend on line ends or on how the bytes arrive, and a frame
// that decodes has what its type requires.
func FuzzStream(f *testing.F) {
	f.Add("data: " + call("c1", "1") + "\r\n\r\n:x\rdata:" + delta(2) + "\n\ndata: " + done)
	f.Add(`data: {"type":"session","protocolVersion":1e0}` + "\n\n" + `data: {"type":"error","msg":"\ud800"}` + "\r\r\n")
	lineEnds := regexp.MustCompile("\r\n?")
	f.Fuzz(func(t *testing.T, stream string) {
		want, wantErr := readEvents(strings.NewReader(lineEnds.ReplaceAllString(stream, "\n")))
		got, err := readEvents(iotest.OneByteReader(strings.NewReader(stream)))
		require.Equal(t, want, got)
		require.Equal(t, wantErr, err)
		for _, data := range got {
			d, err := decodeFrame([]byte(data))
			if err != nil {
				require.NotEmpty(t, as[*FrameError](t, err).Problem)
			} else if require.GreaterOrEqual(t, d.Seq, int64(noSeq)); d.Type == FrameToolCall {
				require.NotContains(t, []string{d.Call.ID, d.Call.Name, string(d.Call.Args)}, "")
			}
		}
	})
}
