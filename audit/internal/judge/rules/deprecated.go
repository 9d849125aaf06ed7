package rules

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeNewlyDeprecated = diag.Uses.Declare("newly-deprecated",
	"The project uses something that the new commit marks `@deprecated`, and the earlier one did not.",
	"It still works. The finding quotes the tag's text. Each file hears of a declaration once; tests do not.")

func newlyDeprecated(pass *analysis.Pass, u analysis.Use) {
	// Of a function with overloads, one that is not marked may be the one that is called.
	if !u.Before.Found() || !allDeprecated(u.After.Declarations()) || allDeprecated(u.Before.Decls) {
		return
	}
	f := analysis.Findingf(codeNewlyDeprecated, u.At, "%s is deprecated in %s", u, pass.To.Name).Quoting(pass.To.Quote("now", u.After.Decls)...)
	if note, _ := u.After.Decls[0].Deprecated(); note != "" {
		f = f.With("its note: " + resolve.Clip(note))
	}
	f = f.Fixf("move off it before a later release removes it")
	pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Advisory, Held: true, Once: u.After.Decls[0].Decl})
}

func allDeprecated(decls []harness.Decl) bool {
	return len(decls) > 0 && !slices.ContainsFunc(decls, func(d harness.Decl) bool {
		_, marked := d.Deprecated()
		return !marked
	})
}
