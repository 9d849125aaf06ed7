package project

import "github.com/dshlock/dshlock/lock/files/cache"

// WithoutStrays returns the project less the objects that are known only by their
// looks. They never give an error, and to judge them takes a comparison of every
// type that two commits do not share.
func (p *Project) WithoutStrays() *Project {
	plain := *p
	plain.Strays, plain.Digest = nil, cache.NewKey("project without strays", string(p.Digest[:]))
	plain.project = func() *Project { return &plain }
	return &plain
}
