package contract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
)

// locate returns the folder to reach a path that the user gave through, which
// is the project's unless the path leaves it, and the path's name in it.
// The caller closes a folder that is not the project's.
func locate(s *standing.Standing, name string) (*confined.Dir, string, error) {
	// The links in the part that exists are the user's own choice.
	folder, rest := filepath.Split(s.Sources.Path(name))
	for {
		resolved, err := filepath.EvalSymlinks(folder)
		if err == nil {
			folder = resolved
			break
		} else if !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
			return nil, "", err
		}
		folder, rest = filepath.Dir(filepath.Clean(folder)), filepath.Join(filepath.Base(folder), rest)
	}
	if inside, err := filepath.Rel(s.Dir.Path, filepath.Join(folder, rest)); err == nil && filepath.IsLocal(inside) {
		return s.Dir, filepath.ToSlash(inside), nil
	}
	if inside, err := filepath.Rel(s.Dir.Path, s.Sources.Path(name)); err == nil && filepath.IsLocal(inside) {
		return nil, "", fmt.Errorf("%s: a symbolic link leads out of the project", name)
	}
	dir, err := confined.Open(folder)
	return dir, filepath.ToSlash(rest), err
}

// An output is the file that a contract, or the types beside it, go to.
type output struct {
	dir *confined.Dir
	// name is its name in dir, and shown its path from the project root.
	name, shown string
	// old and text are what it holds now, and are nil if it is new.
	old  *Generated
	text []byte
	// want is what it should hold.
	want []byte
}

func openOutput(s *standing.Standing, name string) (*output, error) {
	info, err := os.Stat(s.Sources.Path(name))
	isFolder := err == nil && info.IsDir() || strings.HasSuffix(name, "/")
	if isFolder {
		name = filepath.Join(name, codegen.DefaultFile)
	}
	out := &output{}
	if out.dir, out.name, err = locate(s, name); err != nil {
		return nil, err
	}
	for _, sibling := range out.siblings() {
		if g, _ := readGenerated(out.dir, sibling); isFolder && g != nil && !g.Types && (g.Commit != "" || path.Base(sibling) != codegen.TypesFile) {
			out.name = sibling
		}
	}
	out.shown, _ = filepath.Rel(s.Dir.Path, filepath.Join(out.dir.Path, out.name))
	out.shown = cmp.Or(filepath.ToSlash(out.shown), out.name)
	if path.Ext(out.name) != ".go" {
		return nil, fmt.Errorf("%s: a contract's name must end in .go", out.shown)
	}
	return out, out.read(false)
}

// read reads what the file holds now, which must be a contract or, if types is set, a file of types.
func (o *output) read(types bool) (err error) {
	if !o.dir.Exists(o.name) {
		return nil
	}
	if o.text, err = o.dir.ReadText(o.name); err != nil {
		return err
	}
	// A file whose record is damaged, as by a merge, is still dshlock's to replace.
	o.old, err = readGenerated(o.dir, o.name)
	switch {
	case o.old == nil && len(o.text) > 0:
		return cmp.Or(err, diag.NewError("%s: dshlock did not generate this file, and leaves it alone; pass another %s", o.shown, report.OutputFile))
	case o.old != nil && err == nil && o.old.Types != types:
		return diag.NewError("%s: the contract and the types cannot share this file; pass another %s", o.shown, report.OutputFile)
	}
	return nil
}

// siblings lists the Go files in the output's folder.
func (o *output) siblings() []string {
	var names []string
	for _, entry := range o.dir.ReadDir(path.Dir(o.name)) {
		if path.Ext(entry.Name()) == ".go" {
			names = append(names, path.Join(path.Dir(o.name), entry.Name()))
		}
	}
	return names
}

// packageName returns the package of the folder's other files, else the one
// that the contract has, else one named after the folder.
func (o *output) packageName() string {
	for _, name := range o.siblings() {
		text, _ := o.dir.ReadText(name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.PackageClauseOnly)
		if err == nil && name != o.name && path.Base(name) != codegen.TypesFile && !bytes.Contains(text[:file.Package], []byte("//go:build ignore")) && !strings.HasSuffix(file.Name.Name, "_test") {
			return file.Name.Name
		}
	}
	if o.old != nil && o.old.Package != "" {
		return o.old.Package
	}
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, filepath.Base(filepath.Dir(filepath.Join(o.dir.Path, o.name))))
	if !token.IsIdentifier(name) {
		return "dsh"
	}
	return name
}
