package resolve

import (
	"slices"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/types"
)

var forms = map[types.Kind]project.Form{
	types.Undefined: project.NoForm, types.Null: project.NoForm, types.Boolean: project.BooleanForm, types.Number: project.NumberForm,
	types.String: project.StringForm, types.Array: project.ListForm, types.Promise: project.PromiseForm,
}

// formOf returns the form of the values of a type that is no union, or "" if they may have any.
func formOf(t *types.Type) project.Form {
	switch {
	case t.Kind == types.Native && strings.HasPrefix(t.Name, "A"):
		return project.Form("an " + t.Name)
	case t.Kind == types.Native:
		return project.Form("a " + t.Name)
	case t.IsFunction():
		return project.FunctionForm
	case t.Kind == types.Object && len(t.Members().List) > 0: // an empty type takes a string as well as an object
		return project.ObjectForm
	}
	return forms[t.Kind]
}

func hasAnyForm(t *types.Type) bool { return formOf(t) == "" }

// FormsOf returns the forms that a type's values have, apart from nothing; or false if one is unknown.
func FormsOf(t *types.Type) (forms []project.Form, known bool) {
	for _, part := range t.Parts() {
		if form := formOf(part); form == "" {
			return nil, false
		} else if form != project.NoForm && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms, len(t.Parts()) > 0
}

// AnyOf lists some forms in words.
func AnyOf(forms []project.Form) string {
	texts := make([]string, len(forms))
	for i, form := range forms {
		texts[i] = string(form)
	}
	if len(texts) == 0 {
		return string(project.NoForm)
	}
	return strings.Join(texts, " or ")
}

// ChangedForm says how a value's form changed, if nothing that it could be before is possible now.
func ChangedForm(old, now *types.Type) (was, is string, changed bool) {
	before, knownBefore := FormsOf(old)
	after, knownAfter := FormsOf(now)
	overlap := slices.ContainsFunc(before, func(form project.Form) bool { return slices.Contains(after, form) })
	return AnyOf(before), AnyOf(after), knownBefore && knownAfter && len(before) > 0 && !overlap
}
