package compat

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/audit/surface"
	"github.com/dshlock/dshlock/audit/tsread"
	"github.com/dshlock/dshlock/audit/usage"
)

const (
	codeDeclarationChanged report.Code = "declaration-changed"
	codeUseUnknown         report.Code = "use-unknown"
)

// maxDetails is the most lines of changed members that one finding has.
const maxDetails = 8

// declarationChanged warns, once in each file, of a used declaration that reads
// differently now. What was only added to it is no change.
func declarationChanged(m *move, u use) []report.Finding {
	if u.Name == "" || !u.before.present() || !u.after.present() || len(u.after.Decls) == 0 ||
		u.File.Built || u.File.Test || u.Root().Presumed {
		return nil
	}
	// A service's type may have another name; what counts is the members that are used.
	key := warning{u.File, u.after.Decls[0].Decl}
	if namesService(u.Ref) || m.warned[key] {
		return nil
	}
	details := m.changesOf(u)
	if len(details) == 0 {
		return nil
	}
	m.warned[key] = true
	if len(details) > maxDetails {
		details = append(details[:maxDetails:maxDetails], "and more")
	}
	return one(codeDeclarationChanged.Warningf(u.Place(), "the declaration of %s changed in %s", u, m.to.name).With(details...).
		Fixf("check that this use still means the same"))
}

// A warning is a changed declaration of which a file has been told.
type warning struct {
	file *usage.File
	decl *tsread.Decl
}

// changesOf quotes what changed in u's declaration.
func (m *move) changesOf(u use) []string {
	if len(u.before.Decls) == 0 {
		return nil
	}
	key := [2]*tsread.Decl{u.before.Decls[0].Decl, u.after.Decls[0].Decl}
	details, known := m.details[key]
	if !known {
		details = differences(u.before.Decls, u.after.Decls)
		if u.IsImport() && isShape(u.before.Decls) {
			details = append(details, memberDifferences(m.from.Members(u.before.Symbol), m.to.Members(u.after.Symbol))...)
		}
		m.details[key] = details
	}
	return details
}

// isShape reports whether a project may write values of a type, and not only read them.
func isShape(decls []surface.Decl) bool {
	return slices.ContainsFunc(decls, func(d surface.Decl) bool {
		return d.Kind == tsread.Interface || d.Kind == tsread.Alias && d.Members != nil || d.Kind == tsread.Class && d.Has(tsread.Abstract)
	}) && decls[0].Name != "Context"
}

// differences quotes the declarations of old that now lacks, and those of now
// that old lacks. It returns nil if all of old is still there.
func differences(old, now []surface.Decl) []string {
	was := without(old, now)
	if len(was) == 0 || len(old) == 1 && len(now) == 1 && gainedOptions(old[0].Type, now[0].Type) {
		return nil
	}
	return wasAndNow(was, without(now, old))
}

// gainedOptions reports whether an object type only gained optional members.
func gainedOptions(old, now string) bool {
	a, b := tsread.ParseType(old), tsread.ParseType(now)
	if old == now || a.Kind != tsread.ObjectType || b.Kind != tsread.ObjectType {
		return false
	}
	kept := slices.DeleteFunc(b.Members, func(d tsread.Decl) bool {
		return d.Has(tsread.Optional) && !slices.ContainsFunc(a.Members, func(o tsread.Decl) bool { return o.Name == d.Name })
	})
	return slices.EqualFunc(a.Members, kept, func(x, y tsread.Decl) bool { return sameText(&x, &y) })
}

func without(decls, others []surface.Decl) []surface.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d surface.Decl) bool {
		return slices.ContainsFunc(others, func(o surface.Decl) bool { return sameText(d.Decl, o.Decl) })
	})
}

func sameText(a, b *tsread.Decl) bool {
	// The members of an alias are compared one by one.
	if a.Kind == tsread.Alias && a.Members != nil && b.Members != nil {
		return a.TypeParams == b.TypeParams
	}
	return a == b || a.Signature() == b.Signature()
}

// memberDifferences quotes the members that are gone, changed, or new and required.
func memberDifferences(old, now surface.Table) (details []string) {
	for _, member := range old.Symbols {
		if after := now.Get(member.Name); !isPrivate(member.Decls) && (after.Present() || after.Absent()) {
			details = append(details, differences(member.Decls, after.Decls)...)
		}
	}
	for _, member := range now.Symbols {
		d := member.Decls[0]
		if old.Get(member.Name).Absent() && !d.Has(tsread.Optional|tsread.Private) && (d.Kind == tsread.Property || d.Has(tsread.Abstract)) {
			details = append(details, quote("new", member.Decls)...)
		}
	}
	return details
}

// useUnknown says where the new commit's source gives no answer.
func useUnknown(m *move, u use) []report.Finding {
	imported := isImport(u.Ref) && u.Op != usage.Dependency
	if u.Name == "" || u.after == nil || u.after.present() || u.after.absent() || !imported && !u.before.present() {
		return nil
	}
	what := u.String()
	if u.IsImport() {
		what = "the export " + u.Name
	}
	f := codeUseUnknown.Warningf(u.Place(), "it is unknown whether %s has %s: %s", m.to.name, what, u.after.Reason)
	if !u.before.present() && m.to.isBuilt(u.Ref) {
		// No commit has the source of such an entry point, so no run could say more.
		return one(f.As(report.Note).Fixf("check it against the published package"))
	}
	m.unknown = append(m.unknown, u.Place().String())
	return one(f.Fixf("check it in the Harness source; if objects are missing from the clone, run `dshlock fetch`"))
}

// isBuilt reports whether an import is of something that only a build makes.
func (r *release) isBuilt(ref *usage.Ref) bool {
	entry := r.Entry(ref.Root().Name)
	return entry.Present() && entry.File == "" || strings.HasPrefix(entry.Reason, "only a build")
}
