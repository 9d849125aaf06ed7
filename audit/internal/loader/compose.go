package loader

import (
	"slices"

	"github.com/dshlock/dshlock/audit/internal/deps"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
)

// An entry is a row or a patch, with the package that writes it. That is nil for a bundle of the Harness.
type entry struct {
	*project.CordisRow
	in *Package
}

// A row is a row of the profile, once each layer has been applied.
type row struct {
	entry
	group *row
	// switched and injected are the last entries that set its "disabled" and its "inject". Of its configs, the last counts.
	switched, injected entry
	configs            []entry

	side string
	module
	// fault is the reason that it does not start, or nil.
	fault   *Fault
	started bool
}

// disabler returns the row, or the group around it, that is disabled; or nil.
func (r *row) disabler() *row {
	if r == nil || r.switched.Off {
		return r
	}
	return r.group.disabler()
}

func (r *row) enabled() project.Truth {
	switch {
	case r == nil:
		return project.Yes
	case r.switched.Off:
		return project.No
	case r.switched.MayBeOff:
		return min(project.Maybe, r.group.enabled())
	}
	return r.group.enabled()
}

// compose applies the layers in order.
func (b *boot) compose() {
	var entries []entry
	layer := func(in *Package, rows []*project.CordisRow, faults []diag.Finding, effect report.Effect) {
		for _, f := range faults {
			b.add(in, f, effect)
		}
		for i := 0; i < len(rows) && faults == nil; i++ {
			entries = append(entries, entry{rows[i], in})
		}
	}
	skipped, retired := report.WillNotBoot, listIn(b.to, "RETIRED_BUNDLES", "")
	if b.has("reportSkippedBundles") {
		skipped = report.LeftOut
	}
	for _, listed := range b.Bundles {
		if !slices.Contains(retired, listed.Str()) {
			in, rows, faults := b.bundle(listed)
			layer(in, rows, faults, skipped)
		}
	}
	for _, user := range []*Package{b.Own, b.Home} {
		withFiles(user, func(files *confined.Dir) {
			rows, faults := readPatches(files, PatchFile)
			layer(user, rows, faults, report.WillNotBoot)
		})
	}
	b.apply(entries)
}

// withFiles calls read with a package's folder, if that can be opened. If not, the package's own report says so.
func withFiles(p *Package, read func(*confined.Dir)) {
	if p != nil && p.Source != nil {
		read(p.Source)
	} else if p != nil && p.Dir != "" {
		if dir, err := confined.Open(p.Dir); err == nil {
			defer dir.Close()
			read(dir)
		}
	}
}

// bundle returns the patches of a listed bundle, or why it is lost. The Harness's own comes before an installed one.
func (b *boot) bundle(listed *jsondoc.Value) (in *Package, rows []*project.CordisRow, faults []diag.Finding) {
	name := listed.Str()
	if own, _ := b.to.Package(name); own != nil && len(own.Patches) > 0 {
		rows, err := patchesOf(b.to, own)
		if err != nil {
			b.doubtf("the bundle %s of %s could not be read: %v", name, b.to.Name, err)
		}
		return nil, rows, nil
	}
	switch in = b.plugin(name); {
	case in == nil:
		return b.Own, nil, []diag.Finding{diag.Findingf(codeBundleMissing, listed.Place, "the bundle %s is not installed, and %s does not have it", name, b.to.Name).
			Fixf("install it, or take it out of dsh.profile.bundles")}
	case in.Manifest.Doc.Get("dsh", "bundle", "patch") == nil:
		return b.Own, nil, []diag.Finding{diag.Findingf(codeBundleMissing, listed.Place, "%s has no dsh.bundle.patch in its package.json, so it is no bundle", name).
			Fixf("take it out of dsh.profile.bundles, and load it by a row in %s", PatchFile)}
	}
	if faults = b.refusal(in); faults == nil {
		withFiles(in, func(files *confined.Dir) { rows, faults = ReadBundle(b.to, files, in.Manifest, false) })
	}
	return in, rows, faults
}

// plugin returns the installed package with a name, or nil.
func (b *boot) plugin(name string) *Package {
	return lists.Find(b.Plugins, func(p *Package) bool { return p.Name == name && p.Manifest != nil })
}

// refusal returns the boot gate's finding on a plugin, unless the profile exempts it.
func (b *boot) refusal(p *Package) (found []diag.Finding) {
	version, _ := b.to.Version()
	if found = deps.Refusal(p.Manifest, deps.Release{Version: version, Gate: b.to.BootGate}); found == nil || !b.has("PROFILE_COMPATIBILITY_FILENAME") {
		return found
	}
	withFiles(b.Own, func(files *confined.Dir) {
		text, _ := files.ReadText("compatibility.json") // one that cannot be read exempts nothing
		exempt, _ := jsondoc.Parse("", text)
		if slices.ContainsFunc(exempt.Get(p.Manifest.Name()+"@"+p.Manifest.Doc.Get("version").Str()).Elements(), func(v *jsondoc.Value) bool { return v.Str() == version }) {
			found = nil
		}
	})
	return found
}

// apply makes the rows. An entry that is for another tree, such as a preset's, makes none.
func (b *boot) apply(entries []entry) {
	// lists holds the group that the rows inside an entry go into, which is nil at the top.
	lists, skipped := map[*project.CordisRow]*row{}, []entry{}
	for _, e := range entries {
		group, inserted := lists[e.Parent]
		switch target := b.byID[e.ID]; {
		case e.Apart, e.Patch && e.Scope != project.ProfileScope:
		case !e.Patch && (inserted || e.Parent != nil && e.Parent.Patch && e.Parent.ID == "" && e.Scope == project.ProfileScope):
			r := &row{entry: e, group: group, switched: e, injected: e, configs: []entry{e}}
			b.Applied[Location{e.in, e.At}] = true
			if b.rows, lists[e.CordisRow] = append(b.rows, r), r; e.ID != "" {
				b.byID[e.ID] = r
			}
		case e.Patch && target == nil:
			skipped = append(skipped, e)
		case e.Patch && (e.Name == "" || e.Name == target.Name):
			if b.patch(target, e); target.Group {
				lists[e.CordisRow] = target
			}
		}
	}
	for _, e := range skipped {
		if later := b.byID[e.ID]; later != nil && later.in != e.in && e.in != nil {
			b.add(e.in, diag.Findingf(CodeRowRemoved, e.At, "%s adds the row '%s' only after this patch, so the patch is skipped", b.nameOf(later.in), e.ID).
				Fixf("change the order of the profile's dsh.profile.bundles"), "")
		}
	}
	b.checkIDs()
}

func (b *boot) patch(r *row, e entry) {
	if b.Applied[Location{e.in, e.At}] = true; e.Switched {
		r.switched = e
	}
	if e.Inject != nil {
		r.injected = e
	}
	if e.Config != nil {
		if r.configs = append(r.configs, e); r.Group {
			b.doubtf("a patch replaces the rows of the group '%s', which is not followed", r.ID)
		}
	}
}

// checkIDs finds the rows of one list that have one id.
func (b *boot) checkIDs() {
	type key struct {
		group *row
		id    string
	}
	last := map[key]*row{}
	for _, r := range b.rows {
		earlier := last[key{r.group, r.ID}]
		if last[key{r.group, r.ID}] = r; earlier == nil || r.ID == "" {
			continue
		}
		taken := func(r, other *row, consequence string) diag.Finding {
			return diag.Findingf(CodeRowTaken, r.At, "%s has a row '%s' too, which loads %s, so %s", b.nameOf(other.in), r.ID, other.Name, consequence).
				Fixf("give one of the rows another id, or take one of the two out of the profile")
		}
		switch {
		case b.to.RefusesDuplicateRows():
			if b.add(r.in, taken(r, earlier, b.to.Name+" does not boot with both"), report.WillNotBoot); earlier.in != nil && earlier.in != r.in {
				b.add(earlier.in, taken(earlier, r, b.to.Name+" does not boot with both"), report.WillNotBoot)
			}
			continue
		case earlier.Name == r.Name || earlier.enabled() != project.Yes:
			b.add(r.in, taken(r, earlier, "this row takes its place"), "")
		case earlier.in == nil:
			earlier.fault = b.add(r.in, taken(r, earlier, "that row is lost"), report.LeftOut)
		default:
			earlier.fault = b.add(earlier.in, taken(earlier, r, "this row is lost"), report.LeftOut)
		}
		earlier.switched = entry{&project.CordisRow{Off: true, At: r.At}, r.in}
	}
}

func (b *boot) nameOf(p *Package) string {
	if p == nil {
		return b.to.Name
	}
	return p.Name
}
