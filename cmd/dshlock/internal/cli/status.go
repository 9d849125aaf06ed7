package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/dshlock/dshlock/cmd/dshlock/internal/render"
)

// The status line appears only once work has taken quietFor, and is then redrawn every tick.
const (
	quietFor = time.Second
	tick     = 100 * time.Millisecond
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && takesEscapes(file)
}

// A statusLine shows, on a terminal, what slow work is doing.
type statusLine struct {
	// out is nil if there is no terminal.
	out   *os.File
	start time.Time

	mu    sync.Mutex
	step  string
	drawn bool
}

func newStatusLine(w io.Writer) *statusLine {
	s := &statusLine{start: time.Now()}
	if isTerminal(w) {
		s.out = w.(*os.File)
		time.AfterFunc(quietFor, s.draw)
	}
	return s
}

// show sets the step. An empty one clears the line at once.
func (s *statusLine) show(step string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.step = step; step == "" && s.drawn {
		fmt.Fprint(s.out, "\r\x1b[K")
		s.drawn = false
	}
}

func (s *statusLine) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.step != "" {
		line := []rune(fmt.Sprintf("[%ds] %s", int(time.Since(s.start).Seconds()), render.Plain(s.step)))
		if width, _, err := term.GetSize(int(s.out.Fd())); err == nil && width > 0 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprint(s.out, "\r\x1b[K", string(line))
		s.drawn = true
	}
	time.AfterFunc(tick, s.draw)
}
