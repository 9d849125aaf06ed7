package project

import (
	"sync"

	"github.com/dshlock/dshlock/lock/files/cache"
)

// WithoutStrays returns the project less the objects that are known only by their
// looks. They never give an error, and to judge them takes a comparison of every
// type that two commits do not share.
func (s *Survey) WithoutStrays() *Survey {
	plain := *s
	plain.Digest = cache.NewKey("project without strays", string(s.Digest[:]))
	plain.project = sync.OnceValue(func() *Project {
		p := *s.Project()
		p.Strays = nil
		return &p
	})
	return &plain
}
