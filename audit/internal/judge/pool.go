package judge

import (
	"sync"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
)

// A Pool lets the releases of several projects share what depends on two commits
// alone. The zero Pool is ready, and it is safe for concurrent use.
type Pool struct {
	// narrowings holds the result of [changesBetween], which nothing changes, for each pair of surfaces.
	narrowings sync.Map
}

// Surveyed is [Surveyed], without working out again what it has for another project.
func (p *Pool) Surveyed(s *project.Survey, at, earlier *Release) *Verdict {
	if earlier == nil {
		return Surveyed(s, at, nil)
	}
	pair := [2]*harness.Surface{earlier.Surface, at.Surface}
	if known, ok := p.narrowings.Load(pair); ok {
		at.narrowings[earlier] = known.(map[harness.Trait][]*narrowing)
	}
	v := Surveyed(s, at, earlier)
	if found, ok := at.narrowings[earlier]; ok {
		p.narrowings.Store(pair, found)
	}
	return v
}
