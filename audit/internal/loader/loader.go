// Package loader does on paper what a commit's loader does with a profile. It applies the layers of patches,
// applies the boot gate, resolves the module of each row, and starts the rows as their services appear.
// Which rules a commit follows is told by the marks that they leave in its source.
package loader

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
)

// PatchFile holds the user's patches, in a profile and in DSH's home.
const PatchFile = "cordis.patch.yml"

// A Profile is a folder from which the Harness composes its rows: first those
// of each bundle, then the profile's own patches, then those of the home.
type Profile struct {
	// Bundles are the entries of "dsh.profile.bundles", in order.
	Bundles []*jsondoc.Value
	// Own is the profile's folder. Home is nil unless DSH's home has patches.
	Own, Home *Package
	Plugins   []*Package
}

// Alone returns a new web profile of a commit with one plugin added, or nil if the commit is not seen to have one.
func Alone(to *resolve.Release, p *Package) *Profile {
	web := listIn(to, "PROFILE_TEMPLATES", `[^;]*?\bweb:`)
	if web == nil {
		return nil
	}
	return &Profile{Bundles: jsondoc.From(append(web, p.Name)).Elements(), Own: &Package{Source: confined.InMemory("", nil)}, Plugins: []*Package{p}}
}

// A Package is an installed plugin, or a folder with the user's patches.
type Package struct {
	// Dir is its absolute path, with no link in it. Manifest is nil if it is not installed.
	Name, Dir string
	Manifest  *npm.Manifest
	// Source stands in for Dir in a plugin that is yet to be built and installed, so that what it lacks proves nothing.
	Source *confined.Dir
	// Linked marks a link to the folder in which it is developed, and Brought a plugin that another depends on.
	Linked, Brought bool
	// Files are by name. There are none if it could not be read.
	Files    map[string]*project.File
	Supplies project.Own
}

// SetCode records what was read of the package's code.
func (p *Package) SetCode(s *project.Survey) {
	p.Supplies, p.Files = s.Own, map[string]*project.File{}
	for _, f := range s.Files {
		p.Files[f.Name] = f
	}
}

// A Fault is what the loader found in a package. It says what follows, and leaves the severity to others.
type Fault struct {
	diag.Finding
	In *Package
	// Effect is empty if nothing is sure to be lost. Unknown then says why that cannot be told, if so.
	Effect  report.Effect
	Unknown string
}

// A Result is what becomes of a profile.
type Result struct {
	Faults []*Fault
	// Doubt says what could not be told, or is empty.
	Doubt report.Text
	// Enabled says, of each package that rows load, whether one of those is enabled.
	Enabled map[*Package]bool
	// Applied holds the rows that were added and the patches that found theirs, and Unused the faulty parts of them that have no effect.
	Applied, Unused map[Location]bool
	// copied holds the lines that import a copy of one of the Harness's packages, and channelsThrow is [ChannelsThrow] in the profile.
	copied        map[Location]bool
	channelsThrow bool
}

// Averts says what in the profile keeps an error of a package from coming true, or returns "".
func (r *Result) Averts(in *Package, f diag.Finding) string {
	switch {
	case f.Code == CodeChannelThrows && !r.channelsThrow:
		return "the profile's connection injects webServer"
	case f.Check == "imports" && r.copied[Location{in, f.Place.Locate()}]:
		return "the import finds a copy of the package in the profile, and not the Harness's own"
	}
	return ""
}

// A Location is a site in a package. The Harness's own bundles have the nil package.
type Location struct {
	In *Package
	textfile.Site
}

// A boot is one start of the Harness.
type boot struct {
	*Result
	*Profile
	to *resolve.Release
	// throws holds the code that is known to throw.
	throws map[Location]diag.Finding
	// required are the ids of the rows that the commit does not go on without. It is nil if that is so of all.
	required []string
	rows     []*row
	byID     map[string]*row
}

// Load returns what a commit makes of a profile. The findings in throws are of code that fails if it runs.
func Load(to *resolve.Release, p *Profile, throws map[Location]diag.Finding) *Result {
	b := newBoot(to, p, throws)
	if b.required = listIn(to, "requiredStartupEntryIds", ""); b.required == nil && !b.has("assertEntriesActivated") {
		b.doubtf("it is not known what %s does with a row that fails, so each is taken to stop it", to.Name)
	}
	// The Harness's own bundles start, so what they alone wait for comes from somewhere that is not seen.
	own := newBoot(to, &Profile{Bundles: p.Bundles, Own: &Package{}}, nil)
	own.compose()
	b.compose()
	if r := b.byID[ConnectionRow]; r != nil {
		b.channelsThrow = ChannelsThrow(to, r.injected.CordisRow)
	}
	b.checkHome()
	b.start(hostSide, own)
	b.checkRegistrations()
	b.checkVersions()
	b.checkManifests()
	if slices.ContainsFunc(b.rows, func(r *row) bool { return r.Name == browserModules && r.enabled() == project.Yes }) {
		b.start(browserSide, own)
	}
	return b.Result
}

func newBoot(to *resolve.Release, p *Profile, throws map[Location]diag.Finding) *boot {
	result := &Result{Enabled: map[*Package]bool{}, Applied: map[Location]bool{}, Unused: map[Location]bool{}, copied: map[Location]bool{}}
	return &boot{Result: result, Profile: p, to: to, throws: throws, byID: map[string]*row{}}
}

// has reports whether the code that boots the commit has a name.
func (b *boot) has(name string) bool { return b.to.Mark("app-boot", name) != nil }

// listIn returns the strings of a constant of that code, or of the list that follows the pattern key inside it.
func listIn(to *resolve.Release, name, key string) (items []string) {
	if match := to.Mark("app-boot", name+`\b[^=\n(]*=`+key+`[^\[;]*\[([^\]]*)`); match != nil {
		for _, item := range regexp.MustCompile(`["']([\w@/.-]+)["']`).FindAllStringSubmatch(match[1], -1) {
			items = append(items, item[1])
		}
	}
	return items
}

func (b *boot) doubtf(format string, args ...any) {
	b.Doubt = cmp.Or(b.Doubt, report.Textf(format+"; a real boot would tell", args...).Excused())
}

// add records a finding, unless one of its kind is at its place. The profile answers for the Harness's own files.
func (b *boot) add(in *Package, f diag.Finding, effect report.Effect) *Fault {
	if in == nil {
		in, f.Site = b.Own, textfile.Place{File: npm.ManifestFile, Line: 1}.Locate()
	}
	if old := lists.Find(b.Faults, func(old *Fault) bool {
		return old.In == in && old.Site == f.Site && old.Code == f.Code && (old.Effect == "") == (effect == "")
	}); old != nil {
		return old
	}
	b.Faults = append(b.Faults, &Fault{Finding: f, In: in, Effect: effect})
	return b.Faults[len(b.Faults)-1]
}

// fail records that a row does not start. That is not sure where an expression may disable the row.
func (b *boot) fail(r *row, in *Package, f diag.Finding) {
	switch {
	case r.fault != nil:
	case r.enabled() == project.Yes:
		b.lose(r, b.add(in, f, report.LeftOut))
	case r.enabled() == project.Maybe && r.in != nil:
		b.add(in, f, "").Unknown = "an expression may disable the row"
	}
}

// lose makes a fault the reason that a row does not start, which the commit may not survive.
func (b *boot) lose(r *row, cause *Fault) {
	if r.fault = cause; cause.Effect == report.WillNotBoot {
		return
	}
	switch {
	case r.side == browserSide:
		cause.Finding = cause.With("one browser half that fails keeps the whole page from loading")
	case slices.Contains(b.required, r.ID):
		cause.Finding = cause.With(b.to.Name + " does not start without the row '" + r.ID + "'")
	case b.required != nil:
		return
	}
	cause.Effect = report.WillNotBoot
}

// The kinds of finding. Those that are exported are shared with the rules about one project's rows.
var (
	CodeRowRemoved = diag.Uses.Declare("row-removed",
		"A cordis file patches a row that none of the Harness's bundles has, by its id or by its `name`.",
		"The loader skips such a patch, unless another plugin adds the row. So a renamed row runs with its",
		"default settings, even if the patch disabled it. In a patch, `name` adds no row: it is a guard, and the",
		"patch is skipped if the row loads anything else.")
	CodeRowTaken = diag.Uses.Declare("row-taken",
		"A cordis file adds a row with an id that another row has.",
		"The loader refuses that, or lets the later row take the place of the earlier. Outside a profile it is an error",
		"only where the loader refuses, and the other row is in the same list or in a bundle that every new profile has.")
	CodeConfigRejected = diag.Uses.Declare("config-rejected",
		"The `config` of a cordis row does not fit the schema of the package that the row loads.",
		"A required key is missing, or a value has the wrong type, is none of those listed, or is out of",
		"range. The row then fails to load. A patch replaces a row's whole config, so it must repeat every",
		"required key. `!!js` values and disabled rows are not checked.")
	codeBundleMissing  = diag.Uses.Declare("bundle-missing", "A profile lists, in `dsh.profile.bundles`, a package that is not there, or is no bundle.")
	codePatchRejected  = diag.Uses.Declare("patch-rejected", "The loader cannot use a file of patches, which must be one YAML list of mappings.")
	codeModuleMissing  = diag.Uses.Declare("module-missing", "A row's module, or one that it imports as it loads, is neither installed nor the Harness's.")
	CodeRowWaits       = diag.Uses.Declare("row-waits", "A row waits for a service that no row of the profile provides, so it never starts.")
	CodeNameTaken      = diag.Uses.Declare("name-taken", "Two plugins register a command, or a tool, of one name. The second to start throws.")
	CodeChannelThrows  = diag.Uses.Declare("channel-throws", "A plugin calls `connection.rpc.handle`, which throws on a commit whose connection does not inject `webServer`.")
	CodeCodecRejected  = diag.Uses.Declare("codec-rejected", "The manifest that a plugin exports as `./typert` has codecs in a form that the commit does not load.")
	CodeVersionMissing = diag.Uses.Declare("version-missing", "A plugin's package.json has no `version`, which the commit needs for each request to DeepSeek's models.")
	codeHostCopy       = diag.Uses.Declare("host-copy", "A profile holds a copy of a package that one of the Harness's own rows loads, which finds the copy first.")
	codeHomeUnreadable = diag.Uses.Declare("home-unreadable", "The commit refuses or ignores credentials, presets or settings that lie in DSH's home.")
)

// HomeOf returns the home of the Harness that holds a profile, or "" if it lies elsewhere.
func HomeOf(profile string) string {
	if parent := filepath.Dir(profile); filepath.Base(parent) == "profiles" {
		return filepath.Dir(parent)
	}
	return ""
}

// topKey matches a key at the top of a YAML file, and its value only if that is a number.
var topKey = regexp.MustCompile(`(?m)^["']?(\w[\w.-]*)["']?:(?: +(\d+)\s*$)?`)

// checkHome finds what lies in the home and is not read by the commit. It quotes no value but a version.
func (b *boot) checkHome() {
	const credentials, presets, settings, store = ".credentials.yaml", ".agent-presets", "settings.yaml", "credentials-local"
	unread := func(name string, line int, format string, args ...any) diag.Finding {
		return diag.Findingf(codeHomeUnreadable, textfile.Place{File: "../../" + name, Line: line}, format, args...)
	}
	withFiles(&Package{Dir: HomeOf(b.Own.Dir)}, func(home *confined.Dir) {
		eachKey := func(name string, visit func(line int, key, number string)) {
			text, _ := home.ReadText(name) // most homes lack one file or another
			for i, line := range strings.Split(string(text), "\n") {
				if match := topKey.FindStringSubmatch(line); match != nil {
					visit(i+1, match[1], match[2])
				}
			}
		}
		eachKey(credentials, func(line int, key, number string) {
			version, reads := 0, 0
			if key == "version" {
				version, _ = strconv.Atoi(number)
				if mark := b.to.Mark(store, `DOCUMENT_VERSION = (\d+)`); mark != nil {
					reads, _ = strconv.Atoi(mark[1])
				}
			}
			for _, r := range b.rows {
				if version > reads && strings.HasSuffix(r.Name, store) && r.configs[len(r.configs)-1].Config == nil {
					b.fail(r, b.Own, unread(credentials, line, "a later release wrote the credentials in version %d, which %s does not read", version, b.to.Name).
						Fixf("give this release a home of its own, or move the file away and enter the keys again"))
				}
			}
		})
		if slices.ContainsFunc(home.ReadDir(presets), fs.DirEntry.IsDir) && b.to.Mark("preset", "USER_PRESET_DIR") == nil {
			b.add(b.Own, unread(presets, 1, "%s ignores the presets in this folder", b.to.Name).Fixf("add each as a row, in %s", PatchFile), report.LosesFeature)
		}
		eachKey(settings, func(line int, key, _ string) {
			if r := b.byID[key]; r == nil || r.enabled() == project.No {
				isKey := regexp.MustCompile(`(?m)(^|[{,])\s*["']?` + regexp.QuoteMeta(key) + `["']?:`)
				if renamed := b.to.Mark("dsh-settings", `LEGACY_SECTION_ENTRIES\b[^=\n]*=[^}]*`); renamed != nil && !isKey.MatchString(renamed[0]) {
					b.add(b.Own, unread(settings, line, "%s imports this file once, and drops the section '%s', as the profile has no row with that id", b.to.Name, key).
						Fixf("name the section after its row, or remove it"), report.LosesFeature)
				}
			}
		})
	})
}
