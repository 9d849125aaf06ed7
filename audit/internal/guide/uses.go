package guide

import (
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// A use is a place of the project that a name may stand for.
type use struct {
	textfile.Site
	// broad marks the use of a whole package or service, or of a name of one
	// word. Most guides that name such a thing are about some other part of it.
	broad, built bool
}

// usesOf indexes by [key] what a project uses. The services give their types,
// by which a guide may call them.
func usesOf(p *project.Project, services harness.Table) map[string][]use {
	index := map[string][]use{}
	for _, ref := range p.Refs {
		if ref.File.Test || p.Own.Covers(ref) {
			continue
		}
		add := func(key string, at textfile.Site, broad bool) {
			index[key] = append(index[key], use{at, broad, ref.File.Built})
		}
		switch ref.Op {
		case project.Module, project.Dependency, project.Row:
			add(ref.Name, ref.At, ref.Op != project.Row && npm.PackageOf(ref.Name) == ref.Name || strings.HasSuffix(ref.Name, "/client"))
		case project.Inject, project.Service, project.Lookup:
			add(key("ctx."+ref.Name), ref.At, true)
			add(ref.Name, ref.At, true)
		case project.Patch:
			add(ref.Name, ref.At, !isCompound(ref.Name))
		case project.Listen, project.Emit, project.Record, project.Slot:
			add(ref.Name, ref.At, false)
		case project.Member:
			if ref.IsImport() || isCompound(ref.Name) {
				add(ref.Name, ref.At, !isCompound(ref.Name))
			}
			if !ref.IsImport() {
				add(key(ref.String()), ref.At, false)
			}
			for _, d := range services.Get(ref.Of.Name).Decls {
				if ref.Of.Of == nil {
					add(key(ts.ParseType(d.Type).Name+"."+ref.Name), ref.At, false)
				}
			}
		case project.Call, project.New, project.Literal:
			if ref.Of.Op == project.Service { // a method of the context itself
				add(key(ref.Of.String()), ref.Of.At, false)
			}
			for _, arg := range ref.Args {
				eachKey(arg, ref.Of.String(), add)
			}
		}
	}
	return index
}

// eachKey adds the keys of an object literal, and of those inside it.
func eachKey(arg project.Arg, owner string, add func(string, textfile.Site, bool)) {
	for _, k := range arg.Keys {
		if add(key(owner+"."+k.Name), k.At, false); isCompound(k.Name) {
			add(k.Name, k.At, false)
		}
		eachKey(k.Value, k.Name, add)
	}
}

// manifestUses returns the places at which a package.json has a field such as engines.dsh.
func manifestUses(manifests []*npm.Manifest, text string) (uses []use) {
	for _, manifest := range manifests {
		if steps := strings.Split(text, "."); len(steps) > 1 {
			if field := manifest.Doc.Get(steps...); field != nil {
				uses = append(uses, use{Site: field.Place.Locate()})
			}
		}
	}
	return uses
}
