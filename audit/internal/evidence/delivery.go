package evidence

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
)

// ForRegistry says what these reports lack to serve another pin, which is delivered from the Registry.
func (r *Reports) ForRegistry(other *lock.Pin) []report.Finding {
	if r.Registry.Get("status").Str() == Ready {
		return r.unbound()
	}
	return []report.Finding{
		codeRelease.Errorf(other.Delivery.At, "%s is delivered from the Registry, and %s has no ready Registry evidence", other.Channel, r.pin.Channel).
			Fixf("%s, and attest your tests again", r.remakeRegistry()),
	}
}
