package lock

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// The pin files of other tools, from the project's root.
const (
	UpstreamFile = "upstream.json"
	VendoredFile = "vendor/harness-upstream.json"
	SourceFile   = "dsh-source.json"
)

// ParseNamed is [Parse] for [FileName] or a pin file of another tool. It returns
// nil for a file that is not about the Harness.
func ParseNamed(name string, text []byte) (*File, error) {
	switch name {
	case FileName:
		return Parse(text)
	case UpstreamFile:
		return parseUpstream(name, text)
	case VendoredFile:
		return parseVendored(name, text)
	case SourceFile:
		return parseSource(name, text)
	}
	return nil, nil
}

// parseUpstream reads upstream.json. Many projects have a file of that name,
// so it is a pin only if it is about the Harness or a fork of it.
func parseUpstream(name string, text []byte) (*File, error) {
	doc, err := parseObject(name, text)
	if err != nil {
		if !bytes.Contains(bytes.ToLower(text), []byte(git.HarnessName)) {
			return nil, nil
		}
		return nil, err
	}
	records := append([]*jsondoc.Value{doc}, doc.Get("channels").Members()...)
	if !slices.ContainsFunc(records, isAboutHarness) {
		return nil, nil
	}
	var f fields
	read := func(record *jsondoc.Value) *Pin {
		f.require(record, "commit")
		commit := f.commit(record, "commit")
		pin := &Pin{
			At: commit.At, Commit: commit.Text, Repository: f.text(record, "repository").Text,
			Version: f.version(record, "sourceVersion"), Runtime: f.version(record, "runtimePackageVersion"), Tag: f.tag(record, "tag"),
		}
		if pin.Repository == "" {
			pin.Repository = f.text(doc, "repository").Text
		}
		return pin
	}
	if doc.Get("channels") == nil {
		file := NewFile(name, Document, read(doc))
		return file, f.err
	}
	file := &File{Name: name, Kind: Document, doc: doc}
	f.channels(file, "activeChannel", read)
	return file, f.err
}

func isAboutHarness(record *jsondoc.Value) bool {
	repository := record.Get("repository").Str()
	return git.NamesHarness(repository) || strings.HasPrefix(record.Get("tag").Str(), git.ReleasePrefix) ||
		strings.Contains(strings.ToLower(repository), git.HarnessName) && record.Get("sourceVersion") != nil
}

// parseVendored reads vendor/harness-upstream.json.
func parseVendored(name string, text []byte) (*File, error) {
	doc, err := parseObject(name, text)
	if err != nil {
		return nil, err
	}
	var f fields
	f.require(doc, "sha")
	commit := f.commit(doc, "sha")
	pin := &Pin{At: commit.At, Commit: commit.Text, Repository: f.text(doc, "repo").Text, Runtime: f.version(doc, "npm")}
	if version, ok := strings.CutPrefix(doc.Get("ref").Str(), git.ReleasePrefix); ok && npm.IsVersion(version) {
		pin.Tag = f.tag(doc, "ref")
		pin.Version = Field{version, pin.Tag.At}
	}
	return NewFile(name, Document, pin), f.err
}

// parseSource reads dsh-source.json, which names a release from the registry
// or, by "revision", a commit.
func parseSource(name string, text []byte) (*File, error) {
	doc, err := parseObject(name, text)
	if err != nil {
		return nil, err
	}
	var f fields
	pin := &Pin{Version: f.version(doc, "version")}
	switch source := f.text(doc, "source"); {
	case source.Text == "npm":
		f.require(doc, "package", "version")
		pin.At = pin.Version.At
		if packageName := f.text(doc, "package"); !npm.IsDSH(packageName.Text) {
			pin.Modified = &Copy{Name: packageName.Text, Version: pin.Version.Text, Origin: npm.Aliased.Phrase(), At: packageName.At}
		}
	case doc.Get("revision") != nil:
		commit := f.commit(doc, "revision")
		pin.At, pin.Commit, pin.Repository = commit.At, commit.Text, f.text(doc, "repository").Text
	default:
		f.failf(doc.PlaceOf("source"), `a pin needs "source": "npm" with a version, or a "revision"`)
	}
	return NewFile(name, Document, pin), f.err
}
