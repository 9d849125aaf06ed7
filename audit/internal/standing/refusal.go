package standing

import (
	"context"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/lock"
)

var codeUnaudited = diag.Pins.Declare("commit-unaudited",
	"The project is on a commit or a release that nobody has audited, so dshlock refuses to say what holds there.",
	"Only a full commit id identifies an API, because a commit can declare one release's version and hold another's",
	"code. Check what breaks on the commit, and then review it to record your audit. No option",
	"or waiver lifts a refusal.")

var codePatched = diag.Pins.Declare("commit-patched",
	"The project runs other code than a commit holds, so no audit covers it.",
	"An overlay, a vendored Harness that differs from its pin, and a package's patch or tarball in the project",
	"are audited once a review has recorded their digest. Without a lock, an aliased, linked, tarball or git",
	"copy of a package stands for no commit at all: use the registry's release, or write a lock that says",
	"which commit is behind the copy.")

func (v *Verdict) refuse(why diag.Finding) {
	v.Refused = true
	v.add(why)
}

// stepsToAudit returns what the user must do to get a refused ref audited, one step to a line.
func (s *Standing) stepsToAudit(ctx context.Context, pin *lock.Pin, ref string) report.Text {
	steps := report.Textf("see what breaks: %s\nrecord your audit: %s", report.Compat.With(ref), s.Reviewing(pin, ref))
	_, _, err := s.Ref(ctx, ref)
	if missing, ok := NotFetched(err); ok && missing.Root != "" {
		return report.Textf("%s\n%s", missing, steps)
	} else if err != nil {
		return report.Textf("get the source: %s\n%s", s.Fetching(pin, ref), steps)
	}
	return steps
}

func (s *Standing) unaudited(ctx context.Context, pin *lock.Pin, commit string) diag.Finding {
	why := diag.Errorf(codeUnaudited, pin.At, "commit %s is not audited, and dshlock does not extrapolate", commit)
	if overlay := pin.Overlay; overlay != nil {
		why = diag.Errorf(codePatched, overlay.Patch.Digest.At, "commit %s with the overlay %s is not audited; an audit covers one commit with one patch", commit, overlay.Patch.Path.Text)
	}
	if claimed := s.Release(pin.Version.Text); claimed != nil && claimed.Commit != commit {
		why = why.With(fmt.Sprintf("it says %s, but the audited %[1]s is %s; a version string identifies no API", claimed.Version, claimed.Commit))
	}
	return why.Fixf("%s", s.stepsToAudit(ctx, pin, commit))
}

func modifiedCopy(pin *lock.Pin) diag.Finding {
	c, ref := pin.Modified, pin.Version.Text
	why := diag.Errorf(codePatched, c.At, "%s is %s, which stands for no commit of the Harness", c.Name, c.Origin)
	if ref == "" {
		return why.Fixf("use the registry's release; or pin what the copy was made from: %s takes the commit of a linked checkout that is there, and else needs its release or commit, as in %s",
			report.Init, report.Init.With(ledger.Baseline().Version))
	}
	return why.Fixf("see what breaks: %s\nuse the registry's release, or pin the commit behind the copy: %s", report.Compat.With(ref), report.Init.With(ref))
}

func (s *Standing) auditedNames() string {
	names := make([]string, len(s.Snapshots))
	for i, snapshot := range s.Snapshots {
		names[i] = fmt.Sprintf("%s (%s)", SnapshotName(snapshot), snapshot.Standing)
	}
	return strings.Join(names, ", ")
}
