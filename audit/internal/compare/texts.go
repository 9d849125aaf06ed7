package compare

import (
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/guide"
	"github.com/dshlock/dshlock/audit/internal/judge"
	"github.com/dshlock/dshlock/audit/internal/mention"
	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/npm"
)

// texts are the checks that look for names in the project's text: those that
// changed, and those that the upgrade guides have. They share one search.
type texts struct {
	names  *mention.Move
	guides *guide.Set
	found  *spelled.Found
}

// searchTexts reads what the two checks need. It may run while the project is judged.
func (s *session) searchTexts(ctx context.Context, from, target *standing.Tree, to *judge.Release) (t texts, err error) {
	store, earlier := s.standing.Sources.Cache, s.from
	if from.Vendored != "" { // the names that the project adds to its copy move with it
		if earlier, err = s.open(ctx, from.Base); err != nil {
			return t, err
		}
	}
	t.names, t.guides = mention.Between(ctx, store, earlier, to), guide.Between(ctx, store, from.Base, target.Base)
	t.found, err = spelled.Find(ctx, s.project, slices.Concat(t.names.Terms(), t.guides.Terms()))
	return t, err
}

// addTexts adds the two checks to a report that has the judge's findings and a comparison.
func (s *session) addTexts(ctx context.Context, r *report.Report, packages *npm.Tree, t texts) {
	t.names.AddTo(ctx, r, s.project, t.found)
	r.Comparison.Reshaped = t.names.Reshaped
	r.Comparison.Guides = t.guides.AddTo(r, guide.Project{Project: s.project, Manifests: packages.Manifests, Spelled: t.found, Surface: s.from.Surface})
	t.found.Waivers.Apply(r)
}
