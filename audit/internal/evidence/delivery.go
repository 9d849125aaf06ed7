package evidence

import (
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
)

// ForRegistry checks that these reports are enough for other, a pin whose packages come from
// the Registry. It returns a finding if they are not.
func (r *Reports) ForRegistry(other *lock.Pin) []report.Finding {
	if r.Registry.Get("status").Str() == Ready {
		return r.checkRegistryBinding()
	}
	return []report.Finding{
		codeRelease.Errorf(other.Delivery.At, "%s is delivered from the Registry, and %s has no ready Registry evidence", other.Channel, r.pin.Channel).
			Fixf("%s, and attest your tests again", r.remakeRegistry()),
	}
}
