package lock

import (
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
