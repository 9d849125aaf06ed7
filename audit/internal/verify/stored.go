package verify

import (
	"context"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

var codeCatalogMismatch = diag.Stored.Declare("catalog-mismatch",
	"A channel's catalog is about another commit, or gives other values than the lock.")

// checkCatalog checks the stored catalog, and the skills that it lists. It returns nil if the
// pin has no valid catalog.
func (g gate) checkCatalog(ctx context.Context) (*evidence.Baseline, error) {
	if g.Pin.Catalog == nil {
		return nil, nil
	}
	stored, findings, err := evidence.ReadCatalog(g.Dir, g.Pin)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		diag.Check(g.report, "catalog", findings...)
		return nil, nil
	}
	foreign, err := g.checkMirrorCatalog(stored)
	if err != nil {
		return nil, err
	}
	findings = append(findings, standing.Disagreements(g.Pin, stored.Outline.Upstream, codeCatalogMismatch, "its catalog")...)
	diag.Check(g.report, "catalog", append(findings, foreign...)...)
	if len(stored.Outline.ProductSkills) == 0 {
		return stored, nil
	}
	stray := report.Warning
	if g.purpose == Releasing {
		stray = report.Error
	}
	findings, err = stored.ReadSkills(ctx, g.Dir, g.Pin, stray)
	diag.Check(g.report, "skills", findings...)
	return stored, err
}

// checkMirrorCatalog checks a catalog that was made from a mirror of the Harness. Such a catalog
// names another repository or tag, so its digest is not the audited one. Nothing else in it
// may differ.
func (g gate) checkMirrorCatalog(stored *evidence.Baseline) ([]diag.Finding, error) {
	s := g.verdict.Snapshot
	if s == nil || standing.PinOrigin(g.Pin, s.Tag) == catalog.OriginOf(s.Upstream) {
		return nil, nil
	}
	parsed, err := catalog.Parse(g.Pin.Catalog.Path.Text, stored.Catalog)
	if err != nil {
		return nil, err
	}
	parsed.Upstream.Origin = catalog.OriginOf(s.Upstream)
	if strings.EqualFold(jsondoc.Digest(parsed.Stored()), s.CatalogDigest) {
		return nil, nil
	}
	return []diag.Finding{
		diag.Errorf(standing.CodeLedgerMismatch, g.Pin.Catalog.Digest.At, "%s is not the catalog that was audited for this commit", g.Pin.Catalog.Path.Text).
			Fixf("write it again with %s", report.Switch.With(s.Commit)),
	}, nil
}

// checkReports checks the digests and bindings of the evidence files. Their
// statuses matter only to a release.
func (g gate) checkReports() (*evidence.Reports, error) {
	pin := *g.Pin
	if g.purpose == Attesting {
		pin.Verification = nil
	}
	reports, findings, err := evidence.ReadReports(g.Dir, &pin)
	if err == nil && (g.Pin.Registry != nil || g.Pin.Verification != nil) {
		diag.Check(g.report, "evidence", findings...)
	}
	return reports, err
}

// Catalog checks only a pin's catalog and skills against the source. The baseline that it
// returns is nil if the pin has no valid catalog.
func Catalog(ctx context.Context, s *standing.Standing, verdict *standing.Verdict) (*report.Report, *evidence.Baseline, error) {
	g := gate{s, verdict, Attesting, verdict.Report()}
	stored, err := g.checkCatalog(ctx)
	if err == nil {
		var src Source
		src, err = g.checkSource(ctx)
		g.needAll(src)
	}
	return g.report, stored, err
}
