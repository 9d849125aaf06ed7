package audit

import (
	"context"
	"strings"

	"github.com/dshlock/dshlock/audit/catalog"
	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/jsondoc"
)

// checkCatalog checks the stored catalog, and the skills that it lists.
func (v *verification) checkCatalog(ctx context.Context) error {
	if v.pin.Catalog == nil {
		return nil
	}
	stored, findings, err := evidence.ReadCatalog(v.Dir, v.pin)
	if err != nil {
		return err
	}
	if stored == nil {
		v.Check("catalog", findings...)
		return nil
	}
	v.stored, v.outline = stored, stored.Outline
	foreign, err := v.foreignCatalog()
	if err != nil {
		return err
	}
	findings = append(findings, disagreements(v.pin, upstreamOfOutline(stored.Outline), codeCatalogMismatch, "its catalog")...)
	v.Check("catalog", append(findings, foreign...)...)
	if len(stored.Outline.ProductSkills) == 0 {
		return nil
	}
	findings, err = stored.ReadSkills(ctx, v.Dir, v.pin)
	v.Check("skills", findings...)
	return err
}

// foreignCatalog checks the catalog of a mirror against the audit. Its digest
// differs from the audited one, but only by the repository and tag that it names.
func (v *verification) foreignCatalog() ([]report.Finding, error) {
	s := v.standing.snapshot
	if s == nil || origin(v.pin, s.Tag) == originOfSnapshot(s) {
		return nil, nil
	}
	parsed, err := catalog.Parse(v.pin.Catalog.Path.Text, v.stored.Catalog)
	if err != nil {
		return nil, err
	}
	parsed.Upstream.Origin = originOfSnapshot(s)
	if strings.EqualFold(jsondoc.Digest(parsed.Stored()), s.CatalogDigest) {
		return nil, nil
	}
	return []report.Finding{
		codeLedgerMismatch.Errorf(v.pin.Catalog.Digest.At, "%s is not the catalog that was audited for this commit", v.pin.Catalog.Path.Text).
			Fixf("write it again with `dshlock switch %s`", s.Commit),
	}, nil
}

// checkReports checks the digests and bindings of the evidence files. Their
// statuses matter only to a release.
func (v *verification) checkReports(context.Context) error {
	pin := *v.pin
	if v.aim == attesting {
		pin.Verification = nil
	}
	reports, findings, err := evidence.ReadReports(v.Dir, &pin)
	if err != nil {
		return err
	}
	if v.reports = reports; v.pin.Registry == nil && v.pin.Verification == nil {
		return nil
	}
	v.Check("evidence", findings...)
	return nil
}
