package loader

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/yamldoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// Bundles are the rows of a commit's own bundles that a profile's patches reach.
type Bundles struct {
	// Rows are by id. Two bundles may each have a row with one id.
	Rows map[string][]Row
	// Switched holds the ids whose "disabled" a patch of some bundle sets.
	Switched map[string]bool
	// Sizes counts the rows of each bundle.
	Sizes map[string]int
	// Doubt says why rows may be missing.
	Doubt string
}

// A Row is a row of one of the commit's bundles.
type Row struct {
	*project.CordisRow
	// Bundle is the name of the package that adds the row.
	Bundle string
}

// BundlesOf reads the patches of all the commit's packages, once. The nil release has none.
func BundlesOf(r *resolve.Release) *Bundles {
	if r == nil {
		return &Bundles{}
	}
	return harness.Cached(r.Surface, "bundles", func() *Bundles { return readBundles(r) })
}

func readBundles(r *resolve.Release) *Bundles {
	packages, doubt := r.Packages()
	b := &Bundles{Rows: map[string][]Row{}, Switched: map[string]bool{}, Sizes: map[string]int{}, Doubt: doubt}
	for _, p := range packages {
		patches, err := patchesOf(r, p)
		if err != nil {
			b.Doubt = err.Error()
		}
		for _, row := range patches {
			switch {
			case row.Apart || row.ID == "":
			case row.Patch:
				b.Switched[row.ID] = b.Switched[row.ID] || row.Switched
			default:
				b.Rows[row.ID] = append(b.Rows[row.ID], Row{row, p.Name})
				b.Sizes[p.Name]++
			}
		}
	}
	if len(b.Rows) == 0 && b.Doubt == "" {
		b.Doubt = "no package is a bundle"
	}
	return b
}

// patchesOf returns the rows and patches of the files that a package of the commit names in "dsh.bundle.patch".
func patchesOf(r *resolve.Release, p *harness.Package) ([]*project.CordisRow, error) {
	return harness.CachedPair(r.Surface, "patches "+p.Dir, func() ([]*project.CordisRow, error) {
		return project.ReadPatches(r.Commit, lists.Map(p.Patches, func(name string) string { return path.Join(p.Dir, name) })...)
	})
}

// HasPatches reports whether a folder has the file of a user's patches.
func HasPatches(folder string) bool { return (&Package{Dir: folder}).has(PatchFile) }

// RowsIn returns the rows and patches of those of some files in a folder that can be read.
func RowsIn(folder string, names ...string) (rows []*project.CordisRow) {
	withFiles(&Package{Dir: folder}, func(files *confined.Dir) { rows, _ = project.ReadPatches(files, names...) })
	return rows
}

// Shares reports whether the browser gives a module to every bundle, and whether it can load it on request.
func Shares(r *resolve.Release, specifier string) (shared, loadable bool) {
	p, _ := r.Package(specifier)
	loadable = p != nil && p.Browser && (specifier == p.Name || specifier == p.Name+resolve.ClientSubpath)
	return r.SharedModules().Get(specifier).Present() || loadable && p.Immediate, loadable
}

// IsPeer reports whether the Harness's own packages take p as a peer, so that a plugin must not install its own copy.
func IsPeer(r *resolve.Release, p *harness.Package) bool {
	packages, _ := r.Packages()
	return slices.ContainsFunc(packages, func(other *harness.Package) bool { return slices.Contains(other.Peers, p.Name) })
}

// ReadBundle returns the patches of a bundle, or why a commit rejects them. With unbuilt, a file may be missing.
func ReadBundle(to *resolve.Release, files textfile.Files, manifest *npm.Manifest, unbuilt bool) (all []*project.CordisRow, rejected []diag.Finding) {
	declared := manifest.Doc.Get("dsh", "bundle", "patch")
	if declared.Is(jsondoc.Array) && to.Mark("app-boot", "bundlePatchFiles") == nil {
		return nil, []diag.Finding{diag.Findingf(codePatchRejected, declared.Place, "%s does not take a list as dsh.bundle.patch", to.Name).Fixf("put the patches in one file, and name that")}
	}
	for _, name := range manifest.BundlePatches() {
		if _, err := files.ReadText(name); errors.Is(err, fs.ErrNotExist) && !unbuilt {
			rejected = append(rejected, diag.Findingf(codePatchRejected, declared.Place, "%s, which dsh.bundle.patch names, is not there", name).Fixf("publish it with the package"))
		}
		rows, faults := readPatches(files, name)
		all, rejected = append(all, rows...), append(rejected, faults...)
	}
	return all, rejected
}

// readPatches reads one file of patches. One that cannot be opened has none, and the check of the project's files says so.
func readPatches(files textfile.Files, name string) ([]*project.CordisRow, []diag.Finding) {
	text, err := files.ReadText(name)
	if err != nil || len(text) > project.MaxCordisSize {
		return nil, nil
	}
	if err = checkForm(text); err == nil {
		rows, _ := project.ReadPatches(files, name)
		return rows, nil
	}
	fault := yamldoc.Error(name, err)
	return nil, []diag.Finding{diag.Findingf(codePatchRejected, fault.Place, "the loader rejects this file: %s", fault.Err).Fixf("make it one YAML list of patches, or [] for none")}
}

// checkForm returns the reason that a text is not one YAML list of mappings, or nil.
func checkForm(text []byte) error {
	var document yaml.Node
	decoder := project.NewCordisDecoder(text)
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.SequenceNode ||
		slices.ContainsFunc(document.Content[0].Content, func(item *yaml.Node) bool { return cmp.Or(item.Alias, item).Kind != yaml.MappingNode }) {
		return errors.New("it is not a list of mappings")
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("it holds more than one document"))
	}
	return yamldoc.RepeatedKey(&document)
}
