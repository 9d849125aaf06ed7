package judge

import "github.com/dshlock/dshlock/audit/internal/project"

// offers remembers what a release offers beyond its declarations.
type offers struct{}

// offered returns what ref leads to where no declaration says so, and else nil.
func (r *Release) offered(ref *project.Ref) *target { return nil }
