package waiver

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

const marker = "dshlock-ignore"

var comment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s;{}(),])(?://+|/\*+|#+|\*)\s*` + marker + `(?:\s+([^\s:*]*):?(.*))?$`)
})

// InComments finds the waivers in the comments of code or YAML.
func InComments(name string, text []byte) Set {
	if !bytes.Contains(text, []byte(marker)) {
		return nil
	}
	var waivers Set
	placed, number := 0, 0 // the waivers from placed on wait for their line
	for line := range strings.Lines(string(text)) {
		number++
		at := textfile.Place{File: name, Line: number}
		line = strings.TrimSpace(line)
		if strings.Contains(line, marker) {
			// Any kind of space will do, as pasted text may have one that does not break.
			if match := comment().FindStringSubmatch(strings.Join(strings.Fields(line), " ")); match != nil {
				reason, _, _ := strings.Cut(match[2], "*/")
				waivers = append(waivers, Waiver{Code: report.Code(match[1]), Reason: strings.TrimSpace(reason), At: at})
			}
		}
		if !isAllComment(line) {
			for ; placed < len(waivers); placed++ {
				waivers[placed].Covers = []textfile.Place{at}
			}
		}
	}
	return waivers
}

func isAllComment(line string) bool {
	if _, after, closed := strings.Cut(line, "*/"); closed && !strings.HasPrefix(line, "//") && strings.Trim(after, " }") != "" {
		return false
	}
	return slices.ContainsFunc([]string{"//", "/*", "{/*", "*", "# ", "#" + marker}, func(start string) bool { return strings.HasPrefix(line, start) })
}

// InManifest finds the waivers of a package.json.
func InManifest(dir *confined.Dir, manifest *npm.Manifest) (Set, error) {
	rows := manifest.Doc.Get("dshlock", "ignore")
	if rows == nil {
		return nil, nil
	}
	const form = `"ignore" must be a list of {"code", "on", "reason"}`
	if !rows.Is(jsondoc.Array) {
		return nil, rows.Place.Errorf(form)
	}
	texts := map[string][]byte{}
	for _, name := range append(npm.LockfileNames(), npm.ManifestFile) {
		name = path.Join(manifest.Folder, name)
		var err error
		if texts[name], err = dir.ReadText(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	var waivers Set
	for _, row := range rows.Items {
		on := row.Get("on").Str()
		if on == "" {
			return nil, row.Place.Errorf(form)
		}
		waiver := Waiver{Code: report.Code(row.Get("code").Str()), Reason: strings.TrimSpace(row.Get("reason").Str()), At: row.Place}
		for file, text := range texts {
			waiver.Covers = append(waiver.Covers, linesNaming(file, text, on)...)
		}
		waivers = append(waivers, waiver)
	}
	return waivers, nil
}

// linesNaming finds the lines that hold name, and not as the start of a longer one.
func linesNaming(file string, text []byte, name string) []textfile.Place {
	pattern := regexp.MustCompile(regexp.QuoteMeta(name) + `(?:[^\w-]|$)`)
	lines := textfile.Index(text)
	var places []textfile.Place
	for _, match := range pattern.FindAllIndex(text, -1) {
		places = append(places, textfile.Place{File: file, Line: lines.At(match[0])})
	}
	return places
}
