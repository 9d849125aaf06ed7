package judge

import (
	"cmp"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/rows"
	"github.com/dshlock/dshlock/audit/internal/judge/rules"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
)

// A Release is a commit that projects are judged against.
type Release struct{ *resolve.Release }

// These are the types of what the package's callers are given.
type (
	Part     = rows.Part
	Layer    = rows.Layer
	Reliance = rules.Reliance
)

// These are the functions of the packages below that callers use.
var (
	NameOf  = resolve.NameOf
	Nearest = advice.Nearest
	PartOf  = rows.PartOf
	Relying = rules.Relying
)

// NewRelease returns the release of a surface. It is not safe for concurrent use.
func NewRelease(s *harness.Surface) *Release { return &Release{resolve.NewRelease(s)} }

// Surveyed is [Against].
func Surveyed(s *project.Survey, to, from *Release) *Verdict {
	return Against(s, to.Release, cmp.Or(from, &Release{}).Release)
}

// Bundle is [rows.Bundle].
func (r *Release) Bundle(name string) (Part, bool, error) { return rows.Bundle(r.Release, name) }

// Compose is [rows.Compose].
func (r *Release) Compose(stack, others []*Layer) { rows.Compose(r.Release, stack, others) }
