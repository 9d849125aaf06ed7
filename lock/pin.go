// Package lock describes the ways in which a project pins a commit of DeepSeek Harness. It
// parses the files that hold a pin, and edits dsh-reference.lock.json. To find the pins of a
// project on disk, open it with package audit.
//
// In order of precedence, a pin is read from dsh-reference.lock.json,
// upstream.json, vendor/harness-upstream.json, a git submodule,
// dsh-source.json, a package manager's lockfile, exact versions in
// package.json, and Python's lockfiles and requirements. Bad input gives an [*Error].
package lock

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

type (
	// A Place is a File, with slashes and from the project's root, and a Line of it, counted from 1.
	Place = textfile.Place
	// An Error is input that cannot be read: its [Place], and its cause Err.
	Error = textfile.Error
)

// The channels that dshlock writes. A file with one pin calls it Stable,
// unless it says otherwise.
const (
	Stable = "stable"
	Edge   = "edge"
)

// The ways in which a project gets the Harness's packages.
const (
	FromSource   = "source"
	FromRegistry = "registry"
)

// A Field is one statement of a pin. Text is empty where the pin makes none.
type Field struct {
	Text string
	At   Place
}

// A Pin is what one channel of a file says. Only Commit identifies an API;
// the other fields are claims, to be checked against it.
type Pin struct {
	Channel string
	// At is the line that decides the pin.
	At Place
	// Commit is a full id in lower case. It is empty where the pin names a
	// release from the registry, which stands for the tag of its Version, or
	// where Mixed or Modified is set.
	Commit string
	// Repository may be empty, and may hold credentials.
	Repository string

	Version, Tag, Node, PackageManager, DocsDigest, CatalogDigest Field
	// Runtime is the version of the packages that the project installs, where
	// the pin gives it apart from the source's.
	Runtime Field

	// Mixed holds one copy of each version, where there are several.
	Mixed []Copy
	// Modified is a copy that is not a release as the registry has it, with or without a patch file.
	Modified *Copy
	// Overlay is a patch over Commit.
	Overlay *Overlay

	// Catalog, Registry and Verification are the files that the pin binds.
	Catalog, Registry, Verification *Artifact
	// Counts are the catalog's numbers that the pin repeats, by their JSON key.
	Counts map[string]Field

	// Variable and Fallback say where the Harness repository is. Fallback is
	// relative to the project, and may leave it.
	Variable, Fallback string
	// Delivery is [FromSource] or [FromRegistry], where the pin says how the project
	// gets its packages.
	Delivery Field
}

// A Copy is one instance of a package of the Harness that a project installs or asks for.
type Copy struct {
	// Version is what the copy calls itself, or "" if that is not recorded.
	Name, Version string
	// Origin says in a few words where it comes from.
	Origin string
	At     Place
}

// An Overlay is a patch that the project applies to the commit.
type Overlay struct {
	Patch Artifact
	// Base is the commit that the patch says it is for.
	Base Field
}

// An Artifact is a file of the project that a pin binds by its SHA-256.
type Artifact struct {
	Path, Digest Field
	// Status and CheckedAt repeat what an evidence file says.
	Status, CheckedAt Field
}

// OverlayDigest returns the digest of the pin's overlay, or "" if it has none.
func (p *Pin) OverlayDigest() string {
	if p.Overlay == nil {
		return ""
	}
	return p.Overlay.Patch.Digest.Text
}

// A Kind is a way to pin.
type Kind int

// The kinds, in order of precedence.
const (
	// Reference is dsh-reference.lock.json, the one file that dshlock edits.
	Reference Kind = iota
	// Document is another JSON file that names a commit or a release.
	Document
	Submodule
	// Packages is a lockfile, or the manifests' exact versions.
	Packages
	// Python is a lockfile or a list of requirements that has the Harness's wheels at one version.
	Python
)

// A File is the pins of one file.
type File struct {
	Name string
	Kind Kind
	// HasChannels is false for a file with one pin.
	HasChannels bool
	Pins        []*Pin
	Default     *Pin

	doc *jsondoc.Value
}

// NewFile returns a file with one pin.
func NewFile(name string, kind Kind, pin *Pin) *File {
	pin.Channel = cmp.Or(pin.Channel, Stable)
	return &File{Name: name, Kind: kind, Pins: []*Pin{pin}, Default: pin}
}

// Channel returns the pin of that name, or nil.
func (f *File) Channel(name string) *Pin {
	return lists.Find(f.Pins, func(pin *Pin) bool { return pin.Channel == name })
}

// Select returns the pin of a channel, or the default one for "". The error
// for an unknown channel lists the known ones.
func (f *File) Select(channel string) (*Pin, error) {
	if channel == "" {
		return f.Default, nil
	}
	if pin := f.Channel(channel); pin != nil {
		return pin, nil
	}
	return nil, Place{File: f.Name}.Errorf("%w", f.unknownChannel(channel))
}

// Channels returns the names of the file's channels.
func (f *File) Channels() []string {
	return lists.Map(f.Pins, func(pin *Pin) string { return pin.Channel })
}

func (f *File) unknownChannel(channel string) error {
	return fmt.Errorf("unknown channel %q; the channels are: %s", channel, strings.Join(f.Channels(), ", "))
}
