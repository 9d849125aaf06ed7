package summary

import (
	"bytes"
	"path"
	"regexp"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

// IsComponent reports whether a file's name is that of markup with scripts in it.
func IsComponent(name string) bool {
	return path.Ext(name) == ".vue" || path.Ext(name) == ".svelte"
}

var scriptElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<!--.*?-->|<script\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(.*?)</script\s*>`)
})

var scriptLanguage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\blang=["']?(tsx?)\b`) })

// scripts returns a file's code, and a name whose extension gives its language.
// Of a component, all but the scripts is blanked, so that offsets and lines stay.
func scripts(name string, text []byte) (language string, code []byte) {
	switch {
	case ts.IsCode(name):
		return name, text
	case !IsComponent(name):
		return name + ".js", text
	}
	language, code = name+".js", bytes.Clone(text)
	for i, c := range code {
		if c != '\n' {
			code[i] = ' '
		}
	}
	for _, at := range scriptElement().FindAllSubmatchIndex(text, -1) {
		if at[4] < 0 {
			continue // a comment
		}
		copy(code[at[4]:], text[at[4]:at[5]])
		if lang := scriptLanguage().FindSubmatch(text[at[2]:at[3]]); lang != nil {
			language = name + "." + string(lang[1])
		}
	}
	return language, code
}
