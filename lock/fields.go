package lock

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/npm"
)

// MaxChannels is the most channels that a file may have.
const MaxChannels = 100

// isWord reports whether text is safe as it is in a path, a ref and a command.
func isWord(text, punctuation string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return text != "" && !strings.Contains(punctuation, text[:1]) && !strings.Contains(text, "..") &&
		strings.Trim(text, alphanumeric+punctuation) == ""
}

// fields reads the values of a pin, and keeps the first fault that it meets.
// A null counts as a missing value.
type fields struct{ err error }

func (f *fields) failf(at Place, format string, args ...any) {
	if f.err == nil {
		f.err = at.Errorf(format, args...)
	}
}

// get returns a member of parent, or nil if it is missing or of another kind.
func (f *fields) get(parent *jsondoc.Value, key string, kind jsondoc.Kind) *jsondoc.Value {
	v := parent.Get(key)
	if v == nil || v.Is(jsondoc.Null) {
		return nil
	}
	if !v.Is(kind) {
		f.failf(v.Place, "%q is %s; it must be %s", key, v.Kind, kind)
		return nil
	}
	return v
}

// require notes a fault if parent exists and lacks one of the keys.
func (f *fields) require(parent *jsondoc.Value, keys ...string) {
	for _, key := range keys {
		if v := parent.Get(key); parent != nil && (v == nil || v.Is(jsondoc.Null)) {
			f.failf(parent.PlaceOf(key), "%q is missing", key)
		}
	}
}

// checked reads a string. If there is one, valid must accept it.
func (f *fields) checked(parent *jsondoc.Value, key string, valid func(string) bool, fault string) Field {
	v := f.get(parent, key, jsondoc.String)
	if v == nil {
		return Field{}
	}
	if !valid(v.Text) {
		f.failf(v.Place, "%s %q %s", key, v.Text, fault)
	}
	return Field{v.Text, v.Place}
}

func (f *fields) text(parent *jsondoc.Value, key string) Field {
	return f.checked(parent, key, func(string) bool { return true }, "")
}

func (f *fields) hex(parent *jsondoc.Value, key string, digits int, fault string) Field {
	field := f.checked(parent, key, func(text string) bool { return git.IsHex(text, digits) }, fault)
	field.Text = strings.ToLower(field.Text)
	return field
}

func (f *fields) digest(parent *jsondoc.Value, key string) Field {
	return f.hex(parent, key, 64, "is not a SHA-256 digest of 64 hexadecimal digits")
}

func (f *fields) commit(parent *jsondoc.Value, key string) Field {
	var fault string
	switch text := parent.Get(key).Str(); {
	case text == "":
		fault = "is empty"
	case git.IsHex(text, len(text)) && len(text) < 40:
		fault = "is a short commit id"
	case npm.IsRange(text):
		fault = "is a version or a range"
	case len(text) < 38 && isWord(text, "._-/"):
		fault = "is a branch or tag name, which can move"
	default:
		fault = "is malformed"
	}
	return f.hex(parent, key, 40, fault+"; a pin needs the full commit id of 40 hexadecimal digits")
}

func (f *fields) version(parent *jsondoc.Value, key string) Field {
	text, fault := parent.Get(key).Str(), "is not a version such as 0.1.2-rc.1"
	if _, exact := npm.Exact(text); !exact && text != "" && npm.IsRange(text) {
		fault = "is a range; a pin needs one exact version"
	}
	return f.checked(parent, key, npm.IsVersion, fault)
}

func (f *fields) tag(parent *jsondoc.Value, key string) Field {
	return f.checked(parent, key, func(text string) bool { return isWord(text, "._-+/") }, "is not the name of a tag")
}

func (f *fields) path(parent *jsondoc.Value, key string) Field {
	field := f.text(parent, key)
	if field == (Field{}) {
		return field
	}
	name, err := confined.CleanName(field.Text)
	if err != nil {
		f.failf(field.At, "%w", err)
	}
	return Field{name, field.At}
}

func (f *fields) channelName(name string, at Place) string {
	if !isWord(name, "._-") {
		f.failf(at, "channel name %q may hold only letters, digits, '.', '_' and '-'", name)
	}
	return name
}

// channels reads the pins under "channels", of which defaultKey names the default.
func (f *fields) channels(file *File, defaultKey string, read func(record *jsondoc.Value) *Pin) {
	file.HasChannels = true
	channels := f.get(file.doc, "channels", jsondoc.Object)
	if len(channels.Members()) == 0 || len(channels.Members()) > MaxChannels {
		f.failf(file.doc.PlaceOf("channels"), `"channels" must hold from 1 to %d channels`, MaxChannels)
		return
	}
	for _, record := range channels.Members() {
		if !record.Is(jsondoc.Object) {
			f.failf(record.Place, "channel %q is %s; it must be an object", record.Key, record.Kind)
			return
		}
		pin := read(record)
		pin.Channel = f.channelName(record.Key, record.Place)
		file.Pins = append(file.Pins, pin)
	}
	f.require(file.doc, defaultKey)
	name := f.text(file.doc, defaultKey)
	if file.Default = file.Channel(name.Text); file.Default == nil {
		f.failf(name.At, "%s: %w", defaultKey, file.unknownChannel(name.Text))
	}
}

func parseObject(name string, text []byte) (*jsondoc.Value, error) {
	doc, err := jsondoc.Parse(name, text)
	if err == nil && !doc.Is(jsondoc.Object) {
		err = doc.Place.Errorf("the file holds %s; it must hold an object", doc.Kind)
	}
	return doc, err
}

// The pin files of other tools, from the project's root.
const (
	UpstreamFile = "upstream.json"
	VendoredFile = "vendor/harness-upstream.json"
	SourceFile   = "dsh-source.json"
)

// ParseNamed is [Parse] for [FileName] or a pin file of another tool. It returns
// nil for a file that is not about the Harness.
func ParseNamed(name string, text []byte) (*File, error) {
	if name == FileName {
		return Parse(text)
	}
	var f fields
	read := map[string]func(*jsondoc.Value) *File{UpstreamFile: f.upstream, VendoredFile: f.vendored, SourceFile: f.source}[name]
	if read == nil {
		return nil, nil
	}
	switch doc, err := parseObject(name, text); {
	case err == nil:
		file := read(doc)
		return file, f.err
	case name == UpstreamFile && !bytes.Contains(bytes.ToLower(text), []byte(git.HarnessName)):
		return nil, nil
	default:
		return nil, err
	}
}

// upstream reads upstream.json. Many projects have a file of that name,
// so it is a pin only if it is about the Harness or a fork of it.
func (f *fields) upstream(doc *jsondoc.Value) *File {
	records := append([]*jsondoc.Value{doc}, doc.Get("channels").Members()...)
	if !slices.ContainsFunc(records, isAboutHarness) {
		return nil
	}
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
		return NewFile(UpstreamFile, Document, read(doc))
	}
	file := &File{Name: UpstreamFile, Kind: Document, doc: doc}
	f.channels(file, "activeChannel", read)
	return file
}

func isAboutHarness(record *jsondoc.Value) bool {
	repository := record.Get("repository").Str()
	return git.NamesHarness(repository) || strings.HasPrefix(record.Get("tag").Str(), git.ReleasePrefix) ||
		strings.Contains(strings.ToLower(repository), git.HarnessName) && record.Get("sourceVersion") != nil
}

// vendored reads vendor/harness-upstream.json.
func (f *fields) vendored(doc *jsondoc.Value) *File {
	f.require(doc, "sha")
	commit := f.commit(doc, "sha")
	pin := &Pin{At: commit.At, Commit: commit.Text, Repository: f.text(doc, "repo").Text, Runtime: f.version(doc, "npm")}
	if version, ok := strings.CutPrefix(doc.Get("ref").Str(), git.ReleasePrefix); ok && npm.IsVersion(version) {
		pin.Tag = f.tag(doc, "ref")
		pin.Version = Field{version, pin.Tag.At}
	}
	return NewFile(VendoredFile, Document, pin)
}

// source reads dsh-source.json, which names a release from the registry
// or, by "revision", a commit.
func (f *fields) source(doc *jsondoc.Value) *File {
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
	return NewFile(SourceFile, Document, pin)
}
