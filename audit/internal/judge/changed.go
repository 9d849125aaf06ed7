package judge

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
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
	if t.from == nil || u.File.Built || u.File.Test || u.Root().Presumed || namesService(u.Ref) {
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
	if isCall(u.Ref) {
		old, now := t.from.fitting(u.Ref), t.to.fitting(u.Ref)
		// Which of the old overloads the call meant is not known, so one that still holds is enough.
		if len(old) == 0 || len(now) == 0 || slices.ContainsFunc(old, func(was harness.Decl) bool {
			return slices.ContainsFunc(now, func(d harness.Decl) bool { return t.compare(was, d).call(u.Ref) })
		}) {
			return nil
		}
		return []change{{old, now}}
	}
	old, now := u.before.decls(), u.after.decls()
	if u.Name == "" || len(old) != 1 || len(now) != 1 {
		return nil
	}
	c := t.compare(old[0], now[0])
	switch {
	case u.Op == project.Slot:
		// A slot's kind has a rule of its own.
		was := slices.DeleteFunc(slices.Clone(t.from.parse(old[0].Type).Members), func(d ts.Decl) bool { return d.Name == "kind" })
		if is := t.to.parse(now[0].Type); is.Kind == ts.ObjectType && !c.members(was, is.Members, taken) {
			return []change{{old, now}}
		}
	case now[0].Kind == ts.Class && now[0].Has(ts.Abstract) && u.IsImport() && !u.TypeOnly:
		return t.changedAbstracts(u)
	case u.Op == project.Listen && !c.signature(old[0].Decl, now[0].Decl, given),
		// Functions are judged where they are called, and object types where their members are used.
		!old[0].Has(ts.Callable) && old[0].Members == nil && !c.declaration(old[0].Decl, now[0].Decl, taken):
		return []change{{old, now}}
	}
	return nil
}

// changedAbstracts returns the abstract members of a class whose types a subclass may no longer fit.
func (t *trial) changedAbstracts(u use) (changes []change) {
	old := t.from.Members(u.before.Symbol)
	for _, member := range t.to.Members(u.after.Symbol).Symbols {
		was, d := old.Get(member.Name), member.Decls[0]
		if d.Has(ts.Abstract) && len(was.Decls) == 1 && !t.compare(was.Decls[0], d).declaration(was.Decls[0].Decl, d.Decl, given) {
			changes = append(changes, change{was.Decls, member.Decls})
		}
	}
	return changes
}

// changedKeys returns the properties that u's object literals set, and whose types may no longer take what they did.
func (t *trial) changedKeys(u use) (changes []change) {
	if !isCall(u.Ref) && u.Op != project.Literal {
		return nil
	}
	for i, arg := range u.Args {
		if !arg.IsObject {
			continue
		}
		old, now := t.from.expected(u.Ref, i), t.to.expected(u.Ref, i)
		if len(old) != 1 || len(now) != 1 {
			continue
		}
		for _, key := range arg.Keys {
			was, is := old[0].Get(key.Name).Decls, now[0].Get(key.Name).Decls
			if len(was) == 1 && len(is) == 1 && !t.compare(was[0], is[0]).declaration(was[0].Decl, is[0].Decl, given) {
				changes = append(changes, change{was, is})
			}
		}
	}
	return changes
}

// call reports whether the arguments that a call passes, and the result if it uses that, are as good as they were.
func (c comparison) call(ref *project.Ref) bool {
	passed := c.old.Params
	if !ref.Spread {
		passed = passed[:min(len(passed), len(ref.Args))]
	}
	old, now := c.old.Returns, c.now.Returns
	if ref.Fate == project.Awaited {
		old, now = awaited(old), awaited(now)
	}
	return c.parameters(passed, c.now.Params, given) && (ref.Fate == project.Dropped || c.texts(old, now, taken))
}

// awaited returns the type that awaiting a value of a type gives.
func awaited(text string) string {
	if t := ts.ParseType(text); t.Kind == ts.NamedType && t.Name == "Promise" && len(t.Args) == 1 {
		return t.Args[0].Text
	}
	return text
}
