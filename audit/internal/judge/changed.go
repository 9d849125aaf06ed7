package judge

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

var codeDeclarationChanged = report.Declare(report.Kind{
	Code: "declaration-changed", Topic: report.Uses, Waivable: true,
	Summary: "A declaration that the project uses reads differently, in a way that may be harmless.",
	Doc: "The finding quotes the old and the new text. Comments, layout, function bodies and new optional members " +
		"are no change. Each file hears of a declaration once; tests do not.",
})

// maxDetails is the most lines of changed members that one finding has.
const maxDetails = 8

// declarationChanged warns, once in each file, of a used declaration that reads
// differently now. What was only added to it is no change.
func declarationChanged(t *trial, u use) []report.Finding {
	if u.Name == "" || !u.before.present() || !u.after.present() || len(u.after.Decls) == 0 ||
		u.File.Built || u.File.Test || u.Root().Presumed {
		return nil
	}
	// A service's type may have another name; what counts is the members that are used.
	key := warning{u.File, u.after.Decls[0].Decl}
	if namesService(u.Ref) || t.warned[key] {
		return nil
	}
	changes := t.changesOf(u)
	if len(changes) == 0 {
		return nil
	}
	t.warned[key] = true
	f := codeDeclarationChanged.Warningf(u.At, "the declaration of %s changed in %s", u, t.to.Name).Quoting(changes[:min(len(changes), maxDetails)]...)
	if len(changes) > maxDetails {
		f = f.With("and more")
	}
	return one(f.Fixf("check that this use still means the same"))
}

// A warning is a changed declaration of which a file has been told.
type warning struct {
	file *project.File
	decl *ts.Decl
}

// changesOf quotes what changed in u's declaration.
func (t *trial) changesOf(u use) []report.Related {
	if len(u.before.Decls) == 0 {
		return nil
	}
	key := [2]*ts.Decl{u.before.Decls[0].Decl, u.after.Decls[0].Decl}
	details, known := t.changes[key]
	if !known {
		details = t.differences(u.before.Decls, u.after.Decls)
		if u.IsImport() && isShape(u.before.Decls) {
			details = append(details, t.memberDifferences(t.from.Members(u.before.Symbol), t.to.Members(u.after.Symbol))...)
		}
		t.changes[key] = details
	}
	return details
}

// isShape reports whether a project may write values of a type, and not only read them.
func isShape(decls []harness.Decl) bool {
	return slices.ContainsFunc(decls, func(d harness.Decl) bool {
		return d.Kind == ts.Interface || d.Kind == ts.Alias && d.Members != nil || d.Kind == ts.Class && d.Has(ts.Abstract)
	}) && decls[0].Name != "Context"
}

// differences quotes the declarations of old that now lacks, and those of now
// that old lacks. It returns nil if all of old is still there.
func (t *trial) differences(old, now []harness.Decl) []report.Related {
	was := without(old, now)
	if len(was) == 0 || len(old) == 1 && len(now) == 1 && gainedOptions(old[0].Type, now[0].Type) {
		return nil
	}
	return t.wasAndNow(was, without(now, old))
}

// gainedOptions reports whether an object type only gained optional members.
func gainedOptions(old, now string) bool {
	a, b := ts.ParseType(old), ts.ParseType(now)
	if old == now || a.Kind != ts.ObjectType || b.Kind != ts.ObjectType {
		return false
	}
	kept := slices.DeleteFunc(b.Members, func(d ts.Decl) bool {
		return d.Has(ts.Optional) && !slices.ContainsFunc(a.Members, func(o ts.Decl) bool { return o.Name == d.Name })
	})
	return slices.EqualFunc(a.Members, kept, func(x, y ts.Decl) bool { return ts.SameText(&x, &y) })
}

func without(decls, others []harness.Decl) []harness.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d harness.Decl) bool {
		return slices.ContainsFunc(others, func(o harness.Decl) bool { return ts.SameText(d.Decl, o.Decl) })
	})
}

// memberDifferences quotes the members that are gone, changed, or new and required.
func (t *trial) memberDifferences(old, now harness.Table) (details []report.Related) {
	for _, member := range old.Symbols {
		if after := now.Get(member.Name); !isPrivate(member.Decls) && (after.Present() || after.Absent()) {
			details = append(details, t.differences(member.Decls, after.Decls)...)
		}
	}
	for _, member := range now.Symbols {
		d := member.Decls[0]
		if old.Get(member.Name).Absent() && !d.Has(ts.Optional|ts.Private) && (d.Kind == ts.Property || d.Has(ts.Abstract)) {
			details = append(details, t.to.quote("new", member.Decls)...)
		}
	}
	return details
}
