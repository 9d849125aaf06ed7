package advice

import (
	"fmt"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/judge/analysis"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/shell"
)

// A Nesting is a member that now lies one level down, inside a holder.
type Nesting struct {
	Holder, Member harness.Symbol
	// members are all the holder's.
	members harness.Table
}

func (n Nesting) String() string { return n.Holder.Name + "." + n.Member.Name }

// NestedKey looks for a key that its type has lost, and has not renamed, inside the other properties of its owners.
func NestedKey(pass *analysis.Pass, key analysis.Use, owners []harness.Table) (Nesting, bool) {
	if _, renamed := successors(key); renamed {
		return Nesting{}, false
	}
	return nested(pass, key, resolve.Given, owners...)
}

// nested looks for a lost member inside the members of its owner, which may
// have several forms. What it finds is new there, and fits where the old one
// did: it has the same name, or a like name and the same declaration.
func nested(pass *analysis.Pass, u analysis.Use, way resolve.Direction, owners ...harness.Table) (found Nesting, ok bool) {
	old := u.Before.Declarations()
	if len(old) == 0 {
		return found, false
	}
	for _, holder := range harness.Join(owners...).Symbols {
		if holder.Name == "" || resolve.IsPrivate(holder.Decls) {
			continue
		}
		members, before := pass.To.MembersInside(holder), pass.From.MembersInside(u.Before.Among.Get(holder.Name))
		for _, member := range members.Symbols {
			if len(member.Decls) == 0 || resolve.IsPrivate(member.Decls) || before.Get(member.Name).Present() {
				continue
			}
			now := member.Decls[0]
			if member.Name == u.Name && old[0].Has(ts.Callable) == now.Has(ts.Callable) && resolve.Suits(old[0], now, way) {
				return Nesting{holder, member, members}, true
			}
			if sameButForName(old, member.Decls) && Likely(u.Name, []string{member.Name}) != nil {
				found, ok = Nesting{holder, member, members}, true
			}
		}
	}
	return found, ok
}

// AlsoRequired names the other members that the holder must have.
func (n Nesting) AlsoRequired() (names []string) {
	for _, other := range n.members.Symbols {
		if other.Name != n.Member.Name && len(other.Decls) > 0 && !other.Decls[0].Has(ts.Optional) {
			names = append(names, other.Name)
		}
	}
	return names
}

// asMethod looks for a lost function among the methods that the services of
// its file's side have gained. The method has its name and its parameters.
func asMethod(pass *analysis.Pass, ref *project.Ref, old []harness.Decl) (service string, method harness.Symbol) {
	if len(old) == 0 || !old[0].Has(ts.Callable) || len(old[0].Params) == 0 {
		return "", method
	}
	side := ledger.Host
	if ref.File.Side == project.Client {
		side = ledger.Client
	}
	sides := []string{side}
	if ref.IsImport() {
		sides = append(sides, "") // the file's side is a guess, and an exported name says more than a method's
	}
	for _, side := range sides {
		for _, s := range pass.To.Services(side).Symbols {
			method = pass.To.MembersInside(s).Get(ref.Name)
			if len(method.Decls) == 0 || resolve.IsPrivate(method.Decls) || pass.From.MembersInside(pass.From.Context(side).Get(s.Name)).Get(ref.Name).Present() {
				continue
			}
			if slices.EqualFunc(old[0].Params, method.Decls[0].Params, func(a, b ts.Param) bool {
				return a == b || ref.IsImport() && (a.Name == b.Name || a.Type == b.Type)
			}) {
				return s.Name, method
			}
		}
	}
	return "", harness.Symbol{}
}

func callOnService(service, method string) string {
	return fmt.Sprintf("inject '%s', and call ctx.%s.%s", service, service, method)
}

// unexported returns the declaration of a lost export that the Harness still
// has in its source, where no entry point gives it out.
func unexported(pass *analysis.Pass, old []harness.Decl) (harness.Decl, bool) {
	if len(old) == 0 {
		return harness.Decl{}, false
	}
	files, _ := pass.To.Sources()
	for i, module := range pass.To.Modules(files) {
		for j := 0; module != nil && j < len(module.Decls); j++ {
			if d := &module.Decls[j]; d.Name == old[0].Name && d.Signature() == old[0].Signature() && !harness.IsTestSupport(files[i]) {
				return harness.Decl{Decl: d, File: files[i]}, true
			}
		}
	}
	return harness.Decl{}, false
}

// ownChange ends a next step with the command that shows what the Harness did
// to the file that declared a thing. It is empty where one repository does not hold both commits.
func ownChange(pass *analysis.Pass, old []harness.Decl) report.Text {
	if len(old) == 0 {
		return report.Text{}
	}
	return changeOf(pass, old[0].File)
}

func changeOf(pass *analysis.Pass, path string) report.Text {
	repo := pass.To.Commit.Repo
	for _, r := range []*resolve.Release{pass.From, pass.To} {
		if commit, err := repo.Commit(r.Commit.ID); err != nil || commit.Tree != r.Commit.Tree || repo.Temporary {
			return report.Text{}
		}
	}
	return report.Textf("\nrun `%s` to see the Harness's own change", shell.Line("git", "-C", repo.Path, "diff", pass.From.Commit.ID[:12], pass.To.Commit.ID[:12], "--", path))
}
