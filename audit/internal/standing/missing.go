package standing

import (
	"context"
	"errors"
	"fmt"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

// A NotFetchedError says that no repository at hand has a ref, and how to get it.
type NotFetchedError struct {
	Ref string
	// Root is the repository that the user named, or "", and By the option or the variable that names it.
	Root  string
	By    report.Text
	Fetch report.Action
	// Declined says that the user asked for a run without the source.
	Declined bool
}

func (s *Standing) declined(ref string) *NotFetchedError {
	return &NotFetchedError{Ref: ref, Declined: true}
}

// Source is [Standing.LookUp] for a check. It finds nothing if the user asked to go without
// the source.
func (s *Standing) Source(ctx context.Context, pin *lock.Pin, ref string) (*git.Commit, error) {
	if s.Sources.Declined {
		return nil, s.declined(ref)
	}
	return s.LookUp(ctx, pin, ref)
}

// Lacks returns the error for a ref that a pin's repositories do not have.
func (s *Standing) Lacks(pin *lock.Pin, ref string) *NotFetchedError {
	root, by := s.NamedRoot(pin)
	return &NotFetchedError{ref, root, by, s.Fetching(pin, ref), false}
}

// Cause says what is missing, and where.
func (e *NotFetchedError) Cause() string {
	if e.Declined {
		return "the Harness source was not read"
	}
	if e.Root != "" {
		return fmt.Sprintf("%s is not in %s", e.Ref, e.Root)
	}
	return fmt.Sprintf("the Harness source of %s is not here", e.Ref)
}

// Fix says how to get it.
func (e *NotFetchedError) Fix() report.Text {
	if e.Declined {
		return report.Textf("%s was given", report.NoSource).Excused()
	}
	if e.Root != "" {
		return report.Textf("fetch it there with git, or drop %s and run %s", e.By, e.Fetch)
	}
	return report.Textf("run %s, or pass %s", e.Fetch, report.HarnessRoot)
}

func (e *NotFetchedError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the same message as an error that keeps its actions.
func (e *NotFetchedError) Unwrap() error { return diag.NewError("%s; %s", e.Cause(), e.Fix()) }

// NotFetched returns the [*NotFetchedError] in err, if there is one.
func NotFetched(err error) (*NotFetchedError, bool) { return errors.AsType[*NotFetchedError](err) }
