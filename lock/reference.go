package lock

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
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
