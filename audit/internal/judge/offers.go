package judge

import (
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/wire"
)

// offers remembers what a release offers beyond its declarations.
type offers struct {
	api     *wire.API
	bundles *bundles
	configs map[string]config
}

// offered returns what ref leads to where the loader or the gateway decides
// that, and no declaration does. It returns nil for any other ref.
func (r *Release) offered(ref *project.Ref) *target {
	if t := r.remote(ref); t != nil {
		return t
	}
	return r.browserExport(ref)
}
