package lock

import (
	"time"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
)

// Upstream is what a lock says of its commit. An empty field is left out.
type Upstream struct {
	Repository, Commit, Version, Tag, Node, PackageManager string
	DocsDigest, CatalogDigest                              string
	// Counts are the catalog's numbers, by the keys of [Pin.Counts].
	Counts map[string]int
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
	for _, key := range []string{PackageCount, ProductSkillCount, SkillCount} {
		catalog.Set(key, to.Counts[key])
	}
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
