package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/report"
)

var codeDeclarationChanged = report.Declare(report.Kind{
	Code: "declaration-changed", Topic: report.Uses, Waivable: true,
	Summary: "The type of something that this line passes, sets or reads has changed, in a way that may break it.",
	Doc: "The finding quotes the old and the new text. What cannot affect the line is no change: a new optional " +
		"argument or member, a renamed parameter or type, a type that takes more than it did, the result of a " +
		"call that is not used, or a constant's value. Each file hears of a declaration once; tests do not.",
})

// maxDetails is the most lines of changed members that one finding has.
const maxDetails = 8

// A warning is a changed declaration of which a file has been told.
type warning struct {
	file *project.File
	decl *ts.Decl
}

// A change is the old and the new declarations of one thing.
type change struct{ old, now []harness.Decl }

// declarationChanged warns, once in each file, of a change that can affect a use.
func declarationChanged(t *trial, u use) []report.Finding {
	// A service's type may have another name; what counts is the members that are used.
	if t.from == nil || u.File.Built || u.File.Test || u.Root().Presumed || resolve.NamesService(u.Ref) {
		return nil
	}
	changes := slices.Concat(t.changesOf(u), t.changedKeys(u))
	if len(changes) == 0 || t.isMended(u) {
		return nil
	}
	var quoted []report.Related
	for _, c := range changes {
		if key := (warning{u.File, c.now[0].Decl}); !t.warned[key] {
			t.warned[key] = true
			quoted = append(quoted, t.wasAndNow(c.old, c.now)...)
		}
	}
	if len(quoted) == 0 {
		return nil
	}
	f := codeDeclarationChanged.Warningf(u.At, "the declaration of %s changed in %s", strings.TrimSuffix(u.String(), "()"), t.to.Name).
		Quoting(quoted[:min(len(quoted), maxDetails)]...)
	if len(quoted) > maxDetails {
		f = f.With("and more")
	}
	return one(f.Fixf("check that this use still means the same"))
}

// changesOf returns what changed in the declaration that u calls or reads.
func (t *trial) changesOf(u use) []change {
	if resolve.IsCall(u.Ref) {
		old, now := t.from.Fitting(u.Ref), t.to.Fitting(u.Ref)
		// Which of the old overloads the call meant is not known, so one that still holds is enough.
		if len(old) == 0 || len(now) == 0 || slices.ContainsFunc(old, func(was harness.Decl) bool {
			return slices.ContainsFunc(now, func(d harness.Decl) bool { return resolve.Compare(t.from, t.to, was, d).Call(u.Ref) })
		}) {
			return nil
		}
		return []change{{old, now}}
	}
	old, now := u.before.Declarations(), u.after.Declarations()
	if u.Name == "" || len(old) != 1 || len(now) != 1 {
		return nil
	}
	c := resolve.Compare(t.from, t.to, old[0], now[0])
	switch {
	case u.Op == project.Slot:
		// A slot's kind has a rule of its own.
		if !c.Slot() {
			return []change{{old, now}}
		}
	case now[0].Kind == ts.Class && now[0].Has(ts.Abstract) && u.IsImport() && !u.TypeOnly:
		return t.changedAbstracts(u)
	case u.Op == project.Listen && !c.Signature(old[0].Decl, now[0].Decl, resolve.Given),
		// Functions are judged where they are called, and object types where their members are used.
		!old[0].Has(ts.Callable) && old[0].Members == nil && !c.Declaration(old[0].Decl, now[0].Decl, resolve.Taken):
		return []change{{old, now}}
	}
	return nil
}

// changedAbstracts returns the abstract members of a class whose types a subclass may no longer fit.
func (t *trial) changedAbstracts(u use) (changes []change) {
	old := t.from.Members(u.before.Symbol)
	for _, member := range t.to.Members(u.after.Symbol).Symbols {
		was, d := old.Get(member.Name), member.Decls[0]
		if d.Has(ts.Abstract) && len(was.Decls) == 1 && !resolve.Compare(t.from, t.to, was.Decls[0], d).Declaration(was.Decls[0].Decl, d.Decl, resolve.Given) {
			changes = append(changes, change{was.Decls, member.Decls})
		}
	}
	return changes
}

// changedKeys returns the properties that u's object literals set, and whose types may no longer take what they did.
func (t *trial) changedKeys(u use) (changes []change) {
	if !resolve.IsCall(u.Ref) && u.Op != project.Literal {
		return nil
	}
	for i, arg := range u.Args {
		if !arg.IsObject {
			continue
		}
		old, now := t.from.Expected(u.Ref, i), t.to.Expected(u.Ref, i)
		if len(old) != 1 || len(now) != 1 {
			continue
		}
		for _, key := range arg.Keys {
			was, is := old[0].Get(key.Name).Decls, now[0].Get(key.Name).Decls
			if len(was) == 1 && len(is) == 1 && !resolve.Compare(t.from, t.to, was[0], is[0]).Declaration(was[0].Decl, is[0].Decl, resolve.Given) {
				changes = append(changes, change{was, is})
			}
		}
	}
	return changes
}
