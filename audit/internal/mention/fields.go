package mention

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/spelled"
	"github.com/dshlock/dshlock/audit/internal/ts"
	"github.com/dshlock/dshlock/codegen/shape"
)

// A role is what a project does with a value.
type role bool

const (
	sender role = true
	reader role = false
)

// A field is a place in a record or a request that changed in a way that can hurt.
type field struct {
	// Word is what a program spells to use it, and Way what it spells to get there.
	Word string
	Way  []string
	// Needed is set if a sender must now write it. Otherwise it is not what it was.
	Needed bool
	// Text says what happened.
	Text string
}

// step matches one step of a path in a [shape.Outline]: a field, or the first value of a variant's tag.
var step = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.([^.(\[]+)|\([^=]*=([^|)]*)[^)]*\)`) })

// fieldsOf returns the differences that can hurt one in that role. An added
// optional field, variant or string never does.
func fieldsOf(differences []shape.Change, as role) (fields []field) {
	for _, d := range differences {
		var way []string
		for _, match := range step().FindAllStringSubmatch(d.Path, -1) {
			if word := match[1] + match[2]; word != "*" {
				way = append(way, word)
			}
		}
		at := field{Text: describe(d)}
		if n := len(way); n > 0 {
			at.Way, at.Word = way[:n-1], way[n-1]
		}
		needed := at
		needed.Needed = true
		before, after := strings.Split(d.Before, " | "), strings.Split(d.After, " | ")
		dropped, added := without(before, after), without(after, before)
		switch {
		case d.After == "":
			fields = append(fields, at)
		case d.Before == "":
			if isRequired(d) {
				fields = append(fields, needed)
			}
		case slices.Contains(slices.Concat(before, after), shape.Any.String()):
		case as == reader && slices.ContainsFunc(added, isOtherType), as == sender && slices.ContainsFunc(without(dropped, []string{"undefined"}), isOtherType):
			fields = append(fields, at)
		case slices.Contains(dropped, "undefined"):
			fields = append(fields, needed)
		case !slices.Contains(after, "string"):
			for _, value := range slices.DeleteFunc(dropped, isOtherType) {
				fields = append(fields, field{Word: strings.Trim(value, `"`), Way: way, Text: at.Text})
			}
		}
	}
	return fields
}

// isRequired reports whether a new place is a field that must be there, and not a variant or an optional one.
func isRequired(d shape.Change) bool {
	return !strings.HasSuffix(d.Path, ")") && !strings.HasSuffix(d.Path, "*") && !slices.Contains(strings.Split(d.After, " | "), "undefined")
}

func describe(d shape.Change) string {
	place := cmp.Or(strings.TrimPrefix(d.Path, "."), "the value")
	switch {
	case d.After == "":
		return place + " is gone"
	case d.Before == "" && !isRequired(d):
		return place + " is new"
	case d.Before == "":
		return place + " is new and required"
	}
	return fmt.Sprintf("%s was %s and is %s", place, d.Before, d.After)
}

// isOtherType reports whether an alternative is anything but one string.
func isOtherType(value string) bool { return !strings.HasPrefix(value, `"`) }

func without(values, others []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return slices.Contains(others, v) })
}

// How many bytes from its name the fields of a request, and those of a record, are looked for.
const (
	requestReach = 400
	recordReach  = 1500
)

// writing matches what stands before the type of a record that is being made.
var writing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[Tt]ype["']?\s*:|append\()\s*["']$`) })

// hurts reports whether the text around a name of that kind uses the field in
// its old form, or lacks one that it must now write.
func (f field) hurts(kind string, h spelled.Hit) bool {
	reach := requestReach
	if kind == record {
		reach = recordReach
	}
	// In other languages, a type that is declared elsewhere in the file often gives the fields.
	if !ts.IsCode(h.File) && (kind == record || len(f.Way) > 0) {
		reach = len(h.Text)
	}
	reached := !slices.ContainsFunc(f.Way, func(word string) bool { return !h.Near(word, reach) })
	switch {
	case !f.Needed:
		return reached && (f.Word == "" || h.Near(f.Word, reach))
	case kind == record && !writing().Match(h.Before(40)):
		return false
	}
	return reached && !h.Near(f.Word, reach)
}

// advice says what a request must do about the field.
func (f field) advice() string {
	if f.Needed {
		return "send " + f.Word
	}
	return "change or drop " + f.Word
}
