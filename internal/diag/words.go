package diag

import (
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
)

// Some lists at most limit names for a message, and counts the rest. A limit of 0 lists all.
func Some(names []string, limit int) string {
	if limit > 0 && len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Counted returns "1 file" or "2 files".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// NewError returns an error whose message is a [report.Text]. It wraps the arguments that are errors.
func NewError(format string, args ...any) error { return &textError{format, args} }

type textError struct {
	format string
	args   []any
}

func (e *textError) Text() report.Text { return report.Textf(e.format, e.args...) }
func (e *textError) Error() string     { return e.Text().String() }

func (e *textError) Unwrap() (wrapped []error) {
	for _, arg := range e.args {
		if err, ok := arg.(error); ok {
			wrapped = append(wrapped, err)
		}
	}
	return wrapped
}
