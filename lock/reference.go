package lock

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
)

// FileName is the name of the lock that dshlock reads first, and writes.
const FileName = "dsh-reference.lock.json"

// The keys of [Pin.Counts].
const (
	PackageCount      = "packageCount"
	SkillCount        = "skillCount"
	ProductSkillCount = "productSkillCount"
)

// Parse reads the text of a dsh-reference.lock.json. Its keys, not its schema
// version, tell a lock with one pin from one with channels.
func Parse(text []byte) (*File, error) {
	doc, err := parseObject(FileName, text)
	if err != nil {
		return nil, err
	}
	var f fields
	f.require(doc, "schemaVersion")
	if schema := f.get(doc, "schemaVersion", jsondoc.Number); schema != nil {
		if n, _ := strconv.ParseFloat(schema.Text, 64); n != 1 && n != 2 {
			f.failf(schema.Place, "unknown schemaVersion %s; this dshlock reads 1 and 2", schema.Text)
		}
	}
	if doc.Get("channels") == nil {
		file := NewFile(FileName, Reference, f.referencePin(doc))
		if name := f.text(doc, "channel"); name != (Field{}) {
			file.Default.Channel = f.channelName(name.Text, name.At)
		}
		file.doc = doc
		return file, f.err
	}
	for _, key := range []string{"upstream", "overlay"} {
		if v := doc.Get(key); v != nil && !v.Is(jsondoc.Null) {
			f.failf(v.Place, `%q beside "channels" belongs to no channel; move it into one`, key)
		}
	}
	file := &File{Name: FileName, Kind: Reference, doc: doc}
	f.channels(file, "defaultChannel", f.referencePin)
	// How the project is delivered may be said once, for every channel.
	for _, pin := range file.Pins {
		pin.Delivery = cmp.Or(pin.Delivery, f.deliveryMode(doc))
	}
	return file, f.err
}

func (f *fields) referencePin(record *jsondoc.Value) *Pin {
	f.require(record, "upstream")
	upstream := f.get(record, "upstream", jsondoc.Object)
	f.require(upstream, "commit")
	commit := f.commit(upstream, "commit")
	pin := &Pin{
		At: commit.At, Commit: commit.Text,
		Repository:     f.text(upstream, "repository").Text,
		Version:        f.version(upstream, "version"),
		Tag:            f.tag(upstream, "tag"),
		Node:           f.text(upstream, "node"),
		PackageManager: f.text(upstream, "packageManager"),
		DocsDigest:     f.digest(upstream, "docsDigest"),
		CatalogDigest:  f.digest(upstream, "catalogDigest"),
		Catalog:        f.artifact(f.get(record, "catalog", jsondoc.Object), "path", "sha256"),
		Registry:       f.artifact(f.get(record, "registry", jsondoc.Object), "path", "sha256"),
		Verification:   f.artifact(f.get(record, "verification", jsondoc.Object), "path", "sha256"),
		Counts:         map[string]Field{},
	}
	for _, key := range []string{PackageCount, SkillCount, ProductSkillCount} {
		if count := f.get(record.Get("catalog"), key, jsondoc.Number); count != nil {
			pin.Counts[key] = Field{strings.TrimSpace(string(jsondoc.Stored(count))), count.Place}
		}
	}
	if overlay := f.get(record, "overlay", jsondoc.Object); overlay != nil {
		pin.Overlay = &Overlay{Patch: *f.artifact(overlay, "patch", "sha256"), Base: f.commit(overlay, "baseCommit")}
	}
	f.resolution(pin, f.get(record, "localResolution", jsondoc.Object))
	delivery := f.get(record, "delivery", jsondoc.Object)
	pin.Delivery = f.deliveryMode(record)
	if pin.Delivery.Text == FromRegistry || delivery.Get("reportPath").Is(jsondoc.String) {
		pin.Registry = f.artifact(delivery, "reportPath", "reportSha256")
	}
	if pin.CatalogDigest.Text != "" && pin.Catalog != nil && pin.CatalogDigest.Text != pin.Catalog.Digest.Text {
		f.failf(pin.CatalogDigest.At, "catalogDigest differs from the catalog's sha256 on line %d", pin.Catalog.Digest.At.Line)
	}
	if pin.Catalog != nil {
		pin.CatalogDigest = pin.Catalog.Digest
	}
	return pin
}

func (f *fields) deliveryMode(record *jsondoc.Value) Field {
	return f.checked(f.get(record, "delivery", jsondoc.Object), "mode", func(mode string) bool { return mode == FromSource || mode == FromRegistry },
		`must be "source" or "registry"`)
}

func (f *fields) artifact(v *jsondoc.Value, pathKey, digestKey string) *Artifact {
	if v == nil {
		return nil
	}
	f.require(v, pathKey, digestKey)
	return &Artifact{f.path(v, pathKey), f.digest(v, digestKey), f.text(v, "status"), f.text(v, "checkedAt")}
}

func (f *fields) resolution(pin *Pin, v *jsondoc.Value) {
	// The name is restricted, because dshlock reads this variable and sets it for a test run.
	pin.Variable = f.checked(v, "environmentVariable", func(name string) bool {
		return strings.HasPrefix(name, "DSH_") && isWord(name, "_") && name != "DSH_HOME" && name != ChannelVariable
	}, "must be a name that starts with DSH_, other than DSH_HOME and "+ChannelVariable).Text
	fallback := f.checked(v, "fallbackRelativePath", func(text string) bool {
		return !path.IsAbs(slashed(text)) && !strings.ContainsAny(text, "\x00") && (len(text) < 2 || text[1] != ':')
	}, "must be a relative path")
	pin.Fallback = slashed(fallback.Text)
}

// ChannelVariable is the environment variable that selects a channel.
const ChannelVariable = "DSH_BASELINE_CHANNEL"

func slashed(text string) string { return strings.ReplaceAll(text, `\`, "/") }

// Upstream identifies a commit, as a lock, a snapshot and a review each record it. A lock leaves an empty field out.
type Upstream struct {
	Repository string `json:"repository"`
	Commit     string `json:"commit"`
	Version    string `json:"version"`
	// Tag is the release tag that pointed at the commit, if one did.
	Tag               string `json:"tag,omitempty"`
	DocsDigest        string `json:"docsDigest"`
	CatalogDigest     string `json:"catalogDigest"`
	Node              string `json:"node,omitempty"`
	PackageManager    string `json:"packageManager,omitempty"`
	PackageCount      int    `json:"packageCount"`
	SkillCount        int    `json:"skillCount"`
	ProductSkillCount int    `json:"productSkillCount"`
}

// Evidence is what a lock says of an evidence file.
type Evidence struct {
	Path, Digest, Status string
	// CheckedAt is empty for blank evidence.
	CheckedAt string
}

// The keys under which a channel binds its files.
const (
	CatalogKey      = "catalog"
	RegistryKey     = "registry"
	VerificationKey = "verification"
)

// An Editor changes a copy of a dsh-reference.lock.json, and keeps every key
// that it does not know.
type Editor struct {
	doc         *jsondoc.Value
	hasChannels bool
}

// NewEditor starts a lock with channels, of which it has none yet.
func NewEditor() *Editor {
	return &Editor{jsondoc.From(map[string]any{"schemaVersion": 2, "defaultChannel": Stable, "channels": struct{}{}}), true}
}

// Edit starts a change to a file of kind [Reference].
func (f *File) Edit() *Editor { return &Editor{f.doc.Clone(), f.HasChannels} }

// Bytes returns the lock's text: in the stored form if it has channels, and
// otherwise with its keys in the order that they had.
func (e *Editor) Bytes() []byte {
	if e.hasChannels {
		return jsondoc.Stored(e.doc)
	}
	return jsondoc.InOrder(e.doc)
}

// record returns the object that holds a channel's pin, making it if need be.
func (e *Editor) record(channel string) *jsondoc.Value {
	if !e.hasChannels {
		return e.doc
	}
	channels := e.doc.Get("channels")
	if record := channels.Get(channel); record != nil {
		return record
	}
	return channels.Set(channel, map[string]any{"localResolution": map[string]string{
		"environmentVariable": "DSH_HARNESS_BASELINE_ROOT", "fallbackRelativePath": "../" + git.HarnessName,
	}})
}

func object(parent *jsondoc.Value, key string) *jsondoc.Value {
	if v := parent.Get(key); v.Is(jsondoc.Object) {
		return v
	}
	return parent.Set(key, struct{}{})
}

// Move pins a channel to another commit. The channel binds the catalog at catalogPath, or no
// file if that is empty. The caller sets its evidence. A lock with one pin gains no optional
// key that it did not have.
func (e *Editor) Move(channel string, to Upstream, catalogPath string, now time.Time) {
	record := e.record(channel)
	upstream := object(record, "upstream")
	for _, field := range []struct {
		key, value string
		wanted     bool
	}{
		{"repository", to.Repository, true},
		{"tag", to.Tag, e.hasChannels},
		{"version", to.Version, true},
		{"node", to.Node, e.hasChannels},
		{"packageManager", to.PackageManager, e.hasChannels},
		{"commit", to.Commit, true},
		{"docsDigest", to.DocsDigest, true},
		{"catalogDigest", to.CatalogDigest, e.hasChannels && catalogPath == ""},
	} {
		if field.value == "" {
			upstream.Delete(field.key)
		} else if field.wanted || upstream.Get(field.key) != nil {
			upstream.Set(field.key, field.value)
		}
	}
	record.Set("verifiedOn", now.UTC().Format(time.DateOnly))
	if catalogPath == "" {
		return
	}
	catalog := object(record, CatalogKey)
	catalog.Set("path", catalogPath)
	catalog.Set("sha256", to.CatalogDigest)
	catalog.Set(PackageCount, to.PackageCount)
	catalog.Set(ProductSkillCount, to.ProductSkillCount)
	catalog.Set(SkillCount, to.SkillCount)
}

// SetEvidence binds an evidence file, under [RegistryKey] or [VerificationKey].
func (e *Editor) SetEvidence(channel, key string, evidence Evidence) {
	record := e.record(channel)
	v, pathKey, digestKey := record.Get("delivery"), "reportPath", "reportSha256"
	if key != RegistryKey || !v.Get(pathKey).Is(jsondoc.String) {
		v, pathKey, digestKey = object(record, key), "path", "sha256"
	}
	v.Set(pathKey, evidence.Path)
	v.Set(digestKey, evidence.Digest)
	v.Set("status", evidence.Status)
	v.Set("checkedAt", nil)
	if evidence.CheckedAt != "" {
		v.Set("checkedAt", evidence.CheckedAt)
	}
}

// DropOverlay removes a channel's overlay. The patch file is not touched.
func (e *Editor) DropOverlay(channel string) { e.record(channel).Delete("overlay") }

// Copy copies the channel from onto the channel to. Keys that only the latter has are kept,
// except for its overlay.
func (e *Editor) Copy(from, to string, now time.Time) {
	e.DropOverlay(to)
	target := e.record(to)
	for _, key := range []string{"tag", "version", "node", "packageManager", "repository", "docsDigest", "catalogDigest"} {
		target.Get("upstream").Delete(key)
	}
	for _, key := range []string{"upstream", CatalogKey, "localResolution", "overlay"} {
		for _, member := range e.record(from).Get(key).Members() {
			object(target, key).Set(member.Key, member.Clone())
		}
	}
	target.Set("verifiedOn", now.UTC().Format(time.DateOnly))
}

// SetDelivery says how a channel gets the Harness's packages: [FromSource] or [FromRegistry].
func (e *Editor) SetDelivery(channel, mode string) {
	object(e.record(channel), "delivery").Set("mode", mode)
}

// SetCatalogPath says where a channel's catalog now lies.
func (e *Editor) SetCatalogPath(channel, path string) {
	object(e.record(channel), CatalogKey).Set("path", path)
}
