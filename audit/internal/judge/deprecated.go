package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
)

var codeNewlyDeprecated = report.Declare(report.Kind{
	Code: "newly-deprecated", Topic: report.Uses, Waivable: true,
	Summary: "The project uses something that the new commit marks `@deprecated`, and the earlier one did not.",
	Doc:     "It still works. The finding quotes the tag's text. Each file hears of a declaration once; tests do not.",
})

func newlyDeprecated(t *trial, u use) []report.Finding {
	if u.Name == "" || !u.before.Found() || !u.after.Found() || u.File.Test || u.Root().Presumed {
		return nil
	}
	// Of a function with overloads, one that is not marked may be the one that is called.
	if !allDeprecated(u.after.Decls) || allDeprecated(u.before.Decls) {
		return nil
	}
	key := warning{u.File, u.after.Decls[0].Decl}
	if t.warned[key] {
		return silence()
	}
	t.warned[key] = true
	f := codeNewlyDeprecated.Warningf(u.At, "%s is deprecated in %s", u, t.to.Name).Quoting(t.to.Quote("now", u.after.Decls)...)
	if note, _ := u.after.Decls[0].Deprecated(); note != "" {
		f = f.With("its note: " + resolve.Clip(note))
	}
	return one(f.Fixf("move off it before a later release removes it"))
}

func allDeprecated(decls []harness.Decl) bool {
	return len(decls) > 0 && !slices.ContainsFunc(decls, func(d harness.Decl) bool {
		_, marked := d.Deprecated()
		return !marked
	})
}
