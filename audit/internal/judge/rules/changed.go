package rules

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/advice"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/diag"
)

var codeDeclarationChanged = diag.Uses.Declare("declaration-changed",
	"The type of something that this line passes, sets or reads has changed, in a way that may break it.",
	"The finding quotes the old and the new text. What cannot affect the line is no change: a new optional",
	"argument or member, a renamed parameter or type, a type that takes more than it did, the result of a",
	"call that is not used, or a constant's value. Each file hears of a declaration once; tests do not.")

// A change is the old and the new declarations of one thing.
type change struct {
	old, now []harness.Decl
	// inside says that it is a member of what the use names or is given.
	inside bool
}

func declarationChanged(pass *analysis.Pass, u analysis.Use) {
	// A service's type may have another name; what counts is the members that are used.
	if pass.From == nil || u.File.Built || u.File.Test || resolve.NamesService(u.Ref) {
		return
	}
	changes := slices.Concat(changesOf(pass, u), changedKeys(pass, u))
	if len(changes) == 0 || isMended(pass, u) {
		return
	}
	for _, c := range changes {
		what := strings.TrimSuffix(u.String(), "()")
		if c.inside {
			what = c.now[0].Name + " in " + what
		}
		f := diag.Findingf(codeDeclarationChanged, u.At, "the declaration of %s changed in %s", what, pass.To.Name).
			Quoting(pass.WasAndNow(c.old, c.now)...).Fixf("check that this use still means the same")
		pass.Report(analysis.Diagnostic{Finding: f, Effect: analysis.Hint, Held: true, Once: c.now[0].Decl})
	}
}

// changesOf returns what changed in the declaration that u calls or reads.
func changesOf(pass *analysis.Pass, u analysis.Use) []change {
	if resolve.IsCall(u.Ref) {
		old, now := pass.From.Fitting(u.Ref), pass.To.Fitting(u.Ref)
		// Which of the old overloads the call meant is not known, so one that still holds is enough.
		if len(old) == 0 || len(now) == 0 || slices.ContainsFunc(old, func(was harness.Decl) bool {
			return slices.ContainsFunc(now, func(d harness.Decl) bool { return resolve.CallSuits(u.Ref, was, d) })
		}) {
			return nil
		}
		return []change{{old: old, now: now}}
	}
	old, now := u.Before.Declarations(), u.After.Declarations()
	if u.Name == "" || len(old) != 1 || len(now) != 1 {
		return nil
	}
	switch {
	case u.Op == project.Slot:
		// A slot's kind has a rule of its own.
		if !resolve.SlotSuits(pass.From, pass.To, old[0], now[0]) {
			return []change{{old: old, now: now}}
		}
	case now[0].Kind == ts.Class && now[0].Has(ts.Abstract) && u.IsImport() && !u.TypeOnly:
		return changedAbstracts(pass, u)
	case u.Op == project.Listen && !resolve.Suits(old[0], now[0], resolve.Given),
		// Functions are judged where they are called, and object types where their members are used.
		!old[0].Has(ts.Callable) && old[0].Members == nil && !resolve.Suits(old[0], now[0], resolve.Taken):
		return []change{{old: old, now: now}}
	}
	return nil
}

// changedAbstracts returns the abstract members of a class whose types a subclass may no longer fit.
func changedAbstracts(pass *analysis.Pass, u analysis.Use) (changes []change) {
	old := pass.From.Members(u.Before.Symbol)
	for _, member := range pass.To.Members(u.After.Symbol).Symbols {
		was, d := old.Get(member.Name), member.Decls[0]
		if d.Has(ts.Abstract) && len(was.Decls) == 1 && !resolve.Suits(was.Decls[0], d, resolve.Given) {
			changes = append(changes, change{was.Decls, member.Decls, true})
		}
	}
	return changes
}

// changedKeys returns the properties that u's object literals set, and whose types may no longer take what they did.
func changedKeys(pass *analysis.Pass, u analysis.Use) (changes []change) {
	if !resolve.IsCall(u.Ref) && u.Op != project.Literal {
		return nil
	}
	for i, arg := range u.Args {
		if !arg.IsObject {
			continue
		}
		old, now := pass.From.Expected(u.Ref, i), pass.To.Expected(u.Ref, i)
		if len(old) != 1 || len(now) != 1 {
			continue
		}
		for _, key := range arg.Keys {
			was, is := old[0].Get(key.Name).Decls, now[0].Get(key.Name).Decls
			if len(was) == 1 && len(is) == 1 && !resolve.Suits(was[0], is[0], resolve.Given) {
				changes = append(changes, change{was, is, true})
			}
		}
	}
	return changes
}

// isMended reports whether the values that u hands over are written for the later
// commit: in the call itself, or where the project makes or adds to a type that the
// signature names. Whoever wrote them has seen the change.
func isMended(pass *analysis.Pass, u analysis.Use) bool {
	return (resolve.IsCall(u.Ref) || u.Op == project.Literal) && suitsOnlyLater(pass, u.Ref) || resolve.IsCall(u.Ref) && slices.ContainsFunc(pass.To.Fitting(u.Ref), func(d harness.Decl) bool {
		return slices.ContainsFunc(advice.TypeNames(d.Signature()), func(name string) bool {
			return mendedTypes(pass)[name] || addsToNew(pass, name)
		})
	})
}

// addsToNew reports whether the project adds to an interface that only the later commit has.
func addsToNew(pass *analysis.Pass, name string) bool {
	return slices.ContainsFunc(advice.NewExporters(pass, name), func(specifier string) bool {
		return pass.Project.Own.Declares(&project.Ref{Op: project.Member, Name: name, Of: &project.Ref{Op: project.Module, Name: specifier}})
	})
}

func suitsOnlyLater(pass *analysis.Pass, ref *project.Ref) bool {
	return pass.From.FitArguments(ref).Faults() > 0 && pass.To.FitArguments(ref).Faults() == 0
}

// mendedTypes returns the names of the Harness's types of which the project makes a value that suits only the later commit.
func mendedTypes(pass *analysis.Pass) map[string]bool {
	type key struct{}
	return analysis.Cached(pass, key{}, func() map[string]bool {
		mended := map[string]bool{}
		for _, ref := range pass.Named(project.Literal, "") {
			if !ref.File.Test && suitsOnlyLater(pass, ref) {
				for _, d := range pass.To.Resolve(ref).Declarations() {
					mended[d.Name] = true
				}
			}
		}
		return mended
	})
}

var codeNewlyDeprecated = diag.Uses.Declare("newly-deprecated",
	"The project uses something that the new commit marks `@deprecated`, and the earlier one did not.",
	"It still works. The finding quotes the tag's text. Each file hears of a declaration once; tests do not.")

func newlyDeprecated(pass *analysis.Pass, u analysis.Use) {
	// Of a function with overloads, one that is not marked may be the one that is called.
	if !u.Before.Found() || !allDeprecated(u.After.Declarations()) || allDeprecated(u.Before.Decls) {
		return
	}
	f := diag.Findingf(codeNewlyDeprecated, u.At, "%s is deprecated in %s", u, pass.To.Name).Quoting(pass.To.Quote("now", u.After.Decls)...)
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
