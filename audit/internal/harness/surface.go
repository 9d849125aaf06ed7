// Package harness reads what a commit of the Harness offers to its dependents: packages, subpaths,
// exported names, members, services, events, persisted record types, slots, shared browser modules
// and format versions.
//
// It reads git objects, and only those that a question reaches. Every answer is present, absent or
// unknown. A missing blob, a file that cannot be parsed, an entry point with no source, or a
// re-export or base type from outside the workspace makes an answer unknown, never absent.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dshlock/dshlock/audit/internal/ts/tsconfig"
	"github.com/dshlock/dshlock/audit/internal/types"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/memo"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// MaxHops is how many re-exports are followed from one name. What lies past it is unknown.
const MaxHops = 200

// A Status says whether a commit has something.
type Status struct {
	State contracts.State `json:"state"`
	// Reason says why the state is unknown, or why the details of something present are.
	Reason string `json:"reason,omitempty"`
}

var (
	present = Status{State: contracts.Present}
	absent  = Status{State: contracts.Absent}
)

func unknownf(format string, args ...any) Status { return Status{Reason: fmt.Sprintf(format, args...)} }

// absentUnless returns absent if there is no doubt, and else unknown for that reason.
func absentUnless(doubt string) Status {
	if doubt == "" {
		return absent
	}
	return Status{Reason: doubt}
}

// Present reports whether the commit is known to have the thing.
func (s Status) Present() bool { return s.State == contracts.Present }

// Absent reports whether the commit is known to lack the thing.
func (s Status) Absent() bool { return s.State == contracts.Absent }

// A Reader opens surfaces, and parses a file that several of them share only once. It is safe for
// concurrent use.
type Reader struct {
	cache    *cache.Cache
	blobs    memo.Map[blobKey, *parsedFile]
	outputs  memo.Map[git.ID, []tsconfig.Output] // by tsconfig
	segments memo.Map[cache.Key, map[blobKey]string]

	mu     sync.Mutex
	stored map[blobKey]cache.Key // the segment that holds each blob
	lost   bool                  // a segment that an index names is gone
}

// NewReader returns a reader that keeps what it parses in c, which may be nil.
func NewReader(c *cache.Cache) *Reader { return &Reader{cache: c, stored: map[blobKey]cache.Key{}} }

// Forget frees what r has parsed, except for the files that those surfaces have read. A caller that
// goes through many commits uses it to hold no more than a few in memory. No other call on r or on its
// surfaces may be under way.
func (r *Reader) Forget(except ...*Surface) {
	kept := map[blobKey]bool{}
	for _, s := range except {
		for _, f := range s.files.All() {
			kept[f.key] = true
		}
	}
	r.blobs.DeleteFunc(func(key blobKey) bool { return !kept[key] })
}

// A Surface answers questions about one commit. It is safe for concurrent use, and callers must not
// change what it returns.
type Surface struct {
	Commit *git.Commit

	ctx    context.Context // of Open; reading is lazy
	reader *Reader
	saved  index

	packages []*Package
	byName   map[string]*Package
	byDir    map[string]*Package
	doubt    string // why packages may be missing

	entries  memo.Map[string, Entry]
	files    memo.Map[string, *file]
	members  memo.Map[*types.Type, Table]
	derived  memo.Map[string, any] // see [Cached]
	universe *types.Universe
	sources  []sourceFile // of the whole workspace, once all were read without a doubt
	whole    func() *program

	// incomplete is set once an answer rests on a guess in place of a missing object.
	incomplete atomic.Bool
	// lacking is set once the repository has failed to give a file.
	lacking atomic.Bool
}

// Open reads the workspace that commit defines. Everything else is read on demand, under ctx: once
// that is cancelled, answers are unknown.
func (r *Reader) Open(ctx context.Context, commit *git.Commit) (*Surface, error) {
	s := &Surface{Commit: commit, ctx: ctx, reader: r}
	s.whole = sync.OnceValue(s.readWhole)
	s.universe = types.NewUniverse(view{Surface: s, program: s.whole})
	if !s.restore() {
		if err := s.readWorkspace(); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	s.byName, s.byDir = make(map[string]*Package, len(s.packages)), make(map[string]*Package, len(s.packages))
	for _, p := range s.packages {
		s.byName[p.Name], s.byDir[p.Dir] = p, p
	}
	return s, nil
}

// inParallel returns do(item) for each item. It does not stop on cancellation, after which every
// read fails at once.
func inParallel[In, Out any](items []In, do func(In) Out) []Out {
	results, _ := parallel.Map(context.Background(), items, func(item In) (Out, error) { return do(item), nil })
	return results
}

// A Package is one package of the workspace.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Dir is its folder, from the repository root.
	Dir     string `json:"dir"`
	Private bool   `json:"private,omitzero"`
	// Peers are the packages of the Harness that it takes as peers.
	Peers []string `json:"-"`
	// Patches are the cordis files of a bundle, from its folder.
	Patches []string `json:"-"`
	// Browser says that the browser can load its "./client" entry point as a
	// module. Immediate says that it does so before it starts any plugin.
	Browser   bool `json:"-"`
	Immediate bool `json:"-"`
	// Tree is the id of that folder.
	Tree git.ID `json:"-"`

	routes     []route
	usesSemver bool
	files      []string // the patterns of what it publishes
	twin       string   // the folder of another package with the same name
}

// ManifestPath returns the path of the package's package.json.
func (p *Package) ManifestPath() string { return path.Join(p.Dir, npm.ManifestFile) }

// Packages returns the workspace's packages by name and, if some could not be read, the reason.
func (s *Surface) Packages() (packages []*Package, incomplete string) { return s.packages, s.doubt }

// Package returns the package that a name or an import specifier is of. It is nil unless present.
func (s *Surface) Package(specifier string) (*Package, Status) {
	name, _ := npm.SplitSpecifier(specifier)
	if p := s.byName[name]; p != nil {
		return p, present
	}
	return nil, absentUnless(s.doubt)
}

// Manifest reads a package's package.json.
func (s *Surface) Manifest(p *Package) (*npm.Manifest, error) {
	return npm.ReadManifest(s.Commit, p.ManifestPath())
}

func (s *Surface) readWorkspace() error {
	dirs, err := s.workspaceFolders()
	if err != nil {
		return err
	}
	type result struct {
		*Package
		err error
	}
	results, err := parallel.Map(s.ctx, dirs, func(dir string) (result, error) {
		p, err := s.readPackage(dir)
		return result{p, err}, nil
	})
	for _, r := range results {
		if r.err != nil && !errors.Is(r.err, fs.ErrNotExist) {
			s.doubt = cmp.Or(s.doubt, r.err.Error())
		} else if r.err == nil && r.Name != "" {
			s.packages = append(s.packages, r.Package)
		}
	}
	slices.SortStableFunc(s.packages, func(a, b *Package) int { return strings.Compare(a.Name, b.Name) })
	for i := len(s.packages) - 1; i > 0; i-- {
		if s.packages[i].Name == s.packages[i-1].Name {
			s.packages[i-1].twin = s.packages[i].Dir
		}
	}
	s.packages = slices.CompactFunc(s.packages, func(a, b *Package) bool { return a.Name == b.Name })
	if err == nil && len(s.packages) == 0 {
		err = fmt.Errorf("commit %.12s: %s", s.Commit.ID, cmp.Or(s.doubt, "its workspace has no package; is this the Harness repository?"))
	}
	return err
}

func (s *Surface) readPackage(dir string) (*Package, error) {
	folder, err := s.Commit.Entry(dir)
	if err != nil {
		return nil, err
	}
	p := &Package{Dir: dir, Tree: folder.ID}
	manifest, err := s.Manifest(p)
	if err != nil {
		return nil, err
	}
	p.Name, p.Version, p.Private = manifest.Name(), manifest.Doc.Get("version").Str(), manifest.Doc.Get("private").True()
	p.routes, p.usesSemver = routesOf(manifest.Doc), manifest.Asks(npm.Dependencies, "semver")
	client := manifest.Doc.Get("dsh", "client")
	p.Browser, p.Immediate = client != nil, client.Get("immediately").True()
	for _, patch := range manifest.BundlePatches() {
		p.Patches = append(p.Patches, strings.TrimPrefix(patch, dir+"/"))
	}
	p.files = lists.Map(manifest.Doc.Get("files").Elements(), (*jsondoc.Value).Str)
	for _, request := range manifest.Requests {
		if request.Section == npm.PeerDependencies {
			p.Peers = append(p.Peers, request.Name)
		}
	}
	return p, nil
}

// workspaceFolders returns the folders that the commit's workspace names. Where
// it names none, every folder may hold a package.
func (s *Surface) workspaceFolders() ([]string, error) {
	root, err := npm.ReadManifest(s.Commit, npm.ManifestFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	layout, err := npm.ReadLayout(s.Commit, root)
	if err != nil {
		return nil, fmt.Errorf("commit %.12s: %w", s.Commit.ID, err)
	}
	if len(layout.Packages) == 0 {
		layout.Packages = []string{"**"}
	}
	return layout.Folders(s.Commit.Folders)
}

// PackageOf returns the innermost package whose folder holds a file, or nil.
func (s *Surface) PackageOf(file string) (found *Package) {
	for dir := path.Dir(file); found == nil && dir != "." && dir != "/"; dir = path.Dir(dir) {
		found = s.byDir[dir]
	}
	return found
}
