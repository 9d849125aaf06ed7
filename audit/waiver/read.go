package waiver

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock/jsondoc"
	"github.com/dshlock/dshlock/lock/npm"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

const marker = "dshlock-ignore"

var comment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s;{}(),])(?://+|/\*+|#+|\*)\s*` + marker + `(?:\s+([^\s:*]*):?(.*))?$`)
})

// Read finds the waivers in a project. A file that cannot be read has none;
// the checks that need it say so.
func Read(ctx context.Context, dir *project.Dir) (Set, error) {
	files, err := dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	found, err := source.Map(ctx, files, func(name string) (Set, error) {
		switch path.Ext(name) {
		case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".yml", ".yaml":
			if !slices.Contains(npm.LockfileNames(), path.Base(name)) {
				text, _ := dir.ReadText(name)
				return inComments(name, text), nil
			}
		case ".json":
			if path.Base(name) == npm.ManifestFile {
				return inManifest(dir, name)
			}
		}
		return nil, nil
	})
	return slices.Concat(found...), err
}

func inComments(name string, text []byte) Set {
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
			if match := comment().FindStringSubmatch(line); match != nil {
				reason, _, _ := strings.Cut(match[2], "*/")
				waivers = append(waivers, Waiver{Code: report.Code(match[1]), Reason: strings.TrimSpace(reason), At: at})
			}
		}
		if !isAllComment(line) {
			for ; placed < len(waivers); placed++ {
				waivers[placed].covers = []textfile.Place{at}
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

func inManifest(dir *project.Dir, name string) (Set, error) {
	text, _ := dir.ReadText(name)
	if !bytes.Contains(text, []byte(`"dshlock"`)) {
		return nil, nil
	}
	doc, _ := jsondoc.ParseLenient(name, text)
	rows := doc.Get("dshlock", "ignore")
	if rows == nil {
		return nil, nil
	}
	const form = `"ignore" must be a list of {"code", "on", "reason"}`
	if !rows.Is(jsondoc.Array) {
		return nil, rows.Place.Errorf(form)
	}
	texts := map[string][]byte{name: text}
	for _, lockfile := range npm.LockfileNames() {
		lockfile = path.Join(path.Dir(name), lockfile)
		var err error
		if texts[lockfile], err = dir.ReadText(lockfile); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
			waiver.covers = append(waiver.covers, linesNaming(file, text, on)...)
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
