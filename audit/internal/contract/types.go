package contract

import (
	"context"
	"fmt"
	"path"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

var codeUntyped = diag.Stored.Declare("type-left-as-json",
	"A type of the Harness could not be worked out from its source, and is a json.RawMessage in the generated Go.",
	"Nothing is lost in decoding, but a change to that type is no compile error.")

// generateTypes returns the Go types of the selected pin, whose audit is snapshot. The error is a
// [*standing.NotFetchedError] if its source is not at hand.
func generateTypes(ctx context.Context, s *standing.Standing, snapshot *ledger.Snapshot, pkg string) (*codegen.Types, error) {
	tree, err := s.Tree(ctx, "")
	if err != nil {
		return nil, err
	}
	c := snapshot.Contract(nil)
	if tree.Base.ID != c.Commit || tree.OverlayDigest != c.OverlayDigest {
		return nil, fmt.Errorf("the source at hand is %s, not the audited %s", describe(s, tree.Base.ID, tree.OverlayDigest), describe(s, c.Commit, c.OverlayDigest))
	}
	surface, err := s.Sources.Surface(ctx, tree.Commit)
	if err != nil {
		return nil, err
	}
	types := harness.Remember(surface, fmt.Sprintf("go types %q %q %q", c.Commit, c.OverlayDigest, pkg), func() (*codegen.Types, bool) {
		var made *codegen.Types
		api, readErr := payload.Read(surface)
		if err = readErr; err == nil {
			made, err = codegen.GenerateTypes(api, c, pkg)
		}
		return made, err == nil
	})
	return types, err
}

// typesBeside returns the file of types that goes with a contract. It is nil unless it is wanted or is
// there already, since types that stayed behind at another commit would be wrong in silence.
func typesBeside(contract *output, wanted bool) (*output, error) {
	out := &output{dir: contract.dir, name: path.Join(path.Dir(contract.name), codegen.TypesFile), shown: path.Join(path.Dir(contract.shown), codegen.TypesFile)}
	g, damage := readGenerated(out.dir, out.name)
	if there := g != nil && (g.Types || damage != nil) && out.name != contract.name; !wanted && !there {
		return nil, nil
	}
	if out.name == contract.name {
		return nil, diag.NewError("%s is the name of the file of types; pass another %s", out.shown, report.OutputFile)
	}
	return out, out.read(true)
}

// untyped returns a note that lists the types that are left as JSON, if there are any.
func untyped(name string, types *codegen.Types) []diag.Finding {
	if len(types.Untyped) == 0 {
		return nil
	}
	note := diag.Notef(codeUntyped, textfile.Place{File: name, Line: 1}, "some types could not be worked out, and are left as JSON")
	for _, place := range types.Untyped {
		note = note.With(place.Name + ": " + place.Reason)
	}
	return []diag.Finding{note}
}
