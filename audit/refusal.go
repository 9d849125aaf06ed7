package audit

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/source"
)

// wayOn returns the commands that lead from a refusal of ref to its audit.
func (p *Project) wayOn(ctx context.Context, pin *lock.Pin, ref string) string {
	steps := fmt.Sprintf("see what breaks: `%s`\nrecord your audit: `%s`", p.command("compat", "--to", ref), p.reviewCommand(ref, pin))
	_, _, err := p.ref(ctx, ref)
	if missing, ok := notFetched(err); ok && missing.root != "" {
		return missing.Error() + "\n" + steps
	} else if err != nil {
		return "get the source: `" + p.fetchCommand(pin, ref) + "`\n" + steps
	}
	return steps
}

func (p *Project) refuseUnaudited(ctx context.Context, s *standing) {
	why := codeUnaudited.Errorf(s.pin.At, "commit %s is not audited, and dshlock does not extrapolate", s.commit)
	if overlay := s.pin.Overlay; overlay != nil {
		why = codePatched.Errorf(overlay.Patch.Digest.At, "commit %s with the overlay %s is not audited; an audit covers one commit with one patch", s.commit, overlay.Patch.Path.Text)
	}
	if claimed := p.release(s.pin.Version.Text); claimed != nil && claimed.Commit != s.commit {
		why = why.With(fmt.Sprintf("it says %s, but the audited %[1]s is %s; a version string identifies no API", claimed.Version, claimed.Commit))
	}
	s.refuse(why, p.wayOn(ctx, s.pin, s.commit))
}

func (p *Project) refuseModified(s *standing) {
	c, ref := s.pin.Modified, "REF"
	if s.pin.Version.Text != "" {
		ref = source.ReleasePrefix + s.pin.Version.Text
	}
	s.refuse(codePatched.Errorf(c.At, "%s is %s, which stands for no commit of the Harness", c.Name, c.Origin.Phrase()),
		fmt.Sprintf("see what breaks: `%s`\nuse the registry's release, or pin the commit behind the copy: `%s`",
			p.command("compat", "--to", ref), p.command("init", ref)))
}
