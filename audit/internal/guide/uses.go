package guide

import (
	"slices"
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
	// sets marks the setting of a config key, of a field of the manifest or of a variable.
	sets, built bool
}

// usesOf indexes by [key] what a project uses. The services give their types,
// by which a guide may call them.
func usesOf(p *project.Project, services harness.Table) map[string][]use {
	index := map[string][]use{}
	for _, ref := range p.Refs {
		if ref.File.Test || p.Own.Covers(ref) {
			continue
		}
		add := func(key string, at textfile.Site) {
			index[key] = append(index[key], use{Site: at, built: ref.File.Built})
		}
		switch ref.Op {
		case project.Inject, project.Service, project.Lookup:
			add(key("ctx."+ref.Name), ref.At)
			add(ref.Name, ref.At)
		case project.Module, project.Dependency, project.Row, project.Patch, project.Listen, project.Emit, project.Record, project.Slot:
			add(ref.Name, ref.At)
		case project.Member:
			if ref.IsImport() || isCompound(ref.Name) {
				add(ref.Name, ref.At)
			}
			if !ref.IsImport() {
				add(key(ref.String()), ref.At)
			}
			for _, d := range services.Get(ref.Of.Name).Decls {
				if ref.Of.Of == nil {
					add(key(ts.ParseType(d.Type).Name+"."+ref.Name), ref.At)
				}
			}
		case project.Call, project.New, project.Literal:
			if ref.Of.Op == project.Service { // a method of the context itself
				add(key(ref.Of.String()), ref.Of.At)
			}
			for _, arg := range ref.Args {
				eachKey(arg, ref.Of.String(), add)
			}
		}
	}
	return index
}

// eachKey adds the keys of an object literal, and of those inside it.
func eachKey(arg project.Arg, owner string, add func(string, textfile.Site)) {
	for _, k := range arg.Keys {
		if add(key(owner+"."+k.Name), k.At); isCompound(k.Name) {
			add(k.Name, k.At)
		}
		eachKey(k.Value, k.Name, add)
	}
}

// manifestUses returns the places at which a package.json has a field such as engines.dsh.
func manifestUses(manifests []*npm.Manifest, text string) (uses []use) {
	for _, manifest := range manifests {
		if steps := strings.Split(text, "."); len(steps) > 1 {
			if field := manifest.Doc.Get(steps...); field != nil {
				uses = append(uses, use{Site: field.Place.Locate(), sets: true})
			}
		}
	}
	return uses
}

// configUses returns the places at which a row that the guide names, by its package or its id, sets a config key.
// The key may be a path, which may start with the row's id or with "config".
func (g guide) configUses(files []*project.File, text string) (uses []use) {
	for _, file := range files {
		for _, row := range file.Rows {
			if row.Config == nil || file.Test || !slices.ContainsFunc(g.Names, func(n name) bool {
				first, _, _ := strings.Cut(n.Text, ".")
				return n.Text == row.Name || first == row.ID || n.Text == npm.CLI+"-"+row.ID
			}) {
				continue
			}
			entry := row.Config
			for step := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(text, row.ID+"."), "config."), ".") {
				i := slices.IndexFunc(entry.Entries, func(e project.SettingEntry) bool { return e.Key == step })
				if i < 0 {
					entry = nil
					break
				}
				entry = &entry.Entries[i]
			}
			if entry != nil {
				uses = append(uses, use{Site: entry.At, sets: true})
			}
		}
	}
	return uses
}
