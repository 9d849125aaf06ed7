package loader

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// A Misfit is a part of a config that does not suit its schema.
type Misfit struct {
	Kind MisfitKind
	At   textfile.Site
	// Path spells the part, such as "config.models[0].id", and Value what it is.
	Path, Value string
	// Now and Before are its schemas at the two commits. Each may be nil.
	Now, Before *harness.Schema
	// Added are the keys that are new beside a removed one.
	Added []string
}

// A MisfitKind says how a part does not suit.
type MisfitKind uint8

// The kinds of misfit. A removed key does not keep a row from loading.
const (
	MissingKey MisfitKind = iota
	WrongValue
	RemovedKey
)

func (m Misfit) rejects() bool { return m.Kind != RemovedKey }

// Misfits checks a config against the schema now. The schema before only tells of removed keys.
func Misfits(config project.SettingEntry, now, before *harness.Schema) []Misfit {
	return schemaCheck{}.misfits(config, now, before, "config")
}

// A schemaCheck follows the rules of schemastery's Schema.resolve. It holds the
// lists and objects that it has been through, so that aliases cost no more than once.
type schemaCheck map[checked]bool

type checked struct {
	setting *project.Setting
	schema  *harness.Schema
}

// misfits checks a value against the schema now. The schema before, which may be nil, only tells of removed keys.
func (c schemaCheck) misfits(v project.SettingEntry, now, before *harness.Schema, path string) (found []Misfit) {
	if v.Kind == project.NullSetting {
		switch {
		case now.Required:
			return []Misfit{{Kind: MissingKey, At: v.At, Path: path, Now: now, Before: before}}
		case !defaultsToObject(now):
			return nil
		}
		v.Setting = &project.Setting{Kind: project.ObjectSetting}
	}
	if v.Kind == project.ExpressionSetting || c[checked{v.Setting, now}] {
		return nil
	}
	c[checked{v.Setting, now}] = len(v.Entries) > 0
	if !c.takes(now, v) {
		return []Misfit{{Kind: WrongValue, At: v.At, Path: path, Value: spell(v.Setting), Now: now, Before: before}}
	}
	switch now.Kind {
	case harness.ObjectSchema:
		for i := range now.Parts {
			property := &now.Parts[i]
			found = append(found, c.misfits(valueOf(v, property.Key), property, before.Property(property.Key), path+"."+property.Key)...)
		}
	case harness.IntersectSchema:
		for i := range now.Parts {
			found = append(found, slices.DeleteFunc(c.misfits(v, &now.Parts[i], nil, path), func(m Misfit) bool { return !m.rejects() })...)
		}
	case harness.ArraySchema, harness.DictSchema:
		var inner *harness.Schema
		if before != nil && before.Kind == now.Kind {
			inner = &before.Parts[0]
		}
		for i, item := range v.Entries {
			step := "." + item.Key
			if now.Kind == harness.ArraySchema {
				step = fmt.Sprintf("[%d]", i)
			}
			found = append(found, c.misfits(item, &now.Parts[0], inner, path+step)...)
		}
	}
	return append(found, removedKeys(v, now, before, path)...)
}

// defaultsToObject reports whether a missing value is checked as the empty object.
func defaultsToObject(s *harness.Schema) bool {
	return !s.Default && (s.Kind == harness.ObjectSchema || s.Kind == harness.IntersectSchema && len(s.Parts) > 0 && defaultsToObject(&s.Parts[0]))
}

// takes reports whether a value has the form that a schema asks for, whatever is inside it.
func (c schemaCheck) takes(s *harness.Schema, v project.SettingEntry) bool {
	n, _ := strconv.ParseFloat(v.Text, 64)
	switch s.Kind {
	case harness.StringSchema:
		return v.Kind == project.StringSetting
	case harness.BooleanSchema:
		return v.Kind == project.BooleanSetting
	case harness.NumberSchema:
		return v.Kind == project.NumberSetting && (s.Min == nil || n >= *s.Min) && (s.Max == nil || n <= *s.Max)
	case harness.ArraySchema:
		return v.Kind == project.ListSetting
	case harness.ObjectSchema, harness.DictSchema:
		return v.Kind == project.ObjectSetting
	case harness.ConstSchema:
		if s.Const.Kind == ts.NumberValue {
			want, _ := strconv.ParseFloat(s.Const.Text, 64)
			return v.Kind == project.NumberSetting && n == want
		}
		return s.Const.String() == spell(v.Setting)
	case harness.UnionSchema:
		for i := range s.Parts {
			if !slices.ContainsFunc(c.misfits(v, &s.Parts[i], nil, ""), Misfit.rejects) {
				return true
			}
		}
		return false
	}
	return true
}

// valueOf returns a property of an object, or a null at the object's place.
func valueOf(object project.SettingEntry, key string) project.SettingEntry {
	if i := slices.IndexFunc(object.Entries, func(e project.SettingEntry) bool { return e.Key == key }); i >= 0 {
		return object.Entries[i]
	}
	return project.SettingEntry{At: object.At, Setting: &project.Setting{Kind: project.NullSetting}}
}

// removedKeys finds the keys of an object that only the schema before has.
func removedKeys(v project.SettingEntry, now, before *harness.Schema, path string) (found []Misfit) {
	if !listsAllKeys(now) {
		return nil
	}
	for _, entry := range v.Entries {
		old := before.Property(entry.Key)
		if old == nil || now.Property(entry.Key) != nil {
			continue
		}
		m := Misfit{Kind: RemovedKey, At: entry.At, Path: path + "." + entry.Key, Before: old}
		for _, property := range now.Parts {
			if property.Key != "" && before.Property(property.Key) == nil {
				m.Added = append(m.Added, property.Key)
			}
		}
		found = append(found, m)
	}
	return found
}

func listsAllKeys(s *harness.Schema) bool {
	if s.Kind == harness.UnionSchema || s.Kind == harness.IntersectSchema {
		return !slices.ContainsFunc(s.Parts, func(part harness.Schema) bool { return !listsAllKeys(&part) })
	}
	return s.Kind == harness.ObjectSchema && !s.Open
}

// spell names a value in a message.
func spell(v *project.Setting) string {
	switch v.Kind {
	case project.StringSetting:
		return resolve.Clip(ts.Quote(v.Text))
	case project.NumberSetting, project.BooleanSetting:
		return v.Text
	}
	return "this " + string(v.Kind)
}

// Describe says what a schema takes, much as a TypeScript type would.
func Describe(s *harness.Schema) string {
	parts := make([]string, len(s.Parts))
	for i, part := range s.Parts {
		if parts[i] = Describe(&part); s.Kind == harness.ObjectSchema && part.Required {
			parts[i] = part.Key + ": " + parts[i]
		} else if s.Kind == harness.ObjectSchema {
			parts[i] = part.Key + "?: " + parts[i]
		}
	}
	switch s.Kind {
	case harness.UnreadSchema:
		return "…"
	case harness.ConstSchema:
		return s.Const.String()
	case harness.ObjectSchema:
		return "{" + strings.Join(parts, ", ") + "}"
	case harness.ArraySchema:
		return "Array<" + parts[0] + ">"
	case harness.DictSchema:
		return "Record<string, " + parts[0] + ">"
	case harness.UnionSchema:
		return strings.Join(parts, " | ")
	case harness.IntersectSchema:
		return strings.Join(parts, " & ")
	}
	text := string(s.Kind)
	if s.Kind == harness.NumberSchema && s.Min != nil {
		text += " from " + strconv.FormatFloat(*s.Min, 'f', -1, 64)
	}
	if s.Kind == harness.NumberSchema && s.Max != nil {
		text += " up to " + strconv.FormatFloat(*s.Max, 'f', -1, 64)
	}
	return text
}
