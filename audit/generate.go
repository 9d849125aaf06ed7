package audit

import (
	"bytes"
	"cmp"
	"context"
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

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/textfile"
	"github.com/dshlock/dshlock/lock/txn"
)

// GenerateOptions say what [Project.Generate] writes.
type GenerateOptions struct {
	// Out is the file, or its folder. The default is the contract that the
	// working folder has, or else dsh_contract.go there.
	Out string
	// Package defaults to that of the other Go files in the folder.
	Package string
	// Capabilities is the path of a capability document, and "" the packaged
	// one. If it is nil, an existing contract keeps the one that it records.
	Capabilities *string
	// Check compares instead of writing.
	Check bool
}

// Generate writes the Go contract of the selected snapshot. It writes nothing
// for a commit that is not audited, nor if the file is up to date.
func (p *Project) Generate(ctx context.Context, options GenerateOptions) (*report.Report, error) {
	s, err := p.selected(ctx)
	if err != nil {
		return nil, err
	}
	r := s.report()
	if !s.usable() {
		return r, nil
	}
	out, err := p.openOutput(options.Out)
	if err != nil {
		return nil, err
	}
	inputs := codegen.Options{Package: cmp.Or(options.Package, out.packageName())}
	var document *contracts.Document
	if options.Capabilities != nil && *options.Capabilities != "" {
		inputs.CapabilityFile, document, err = p.namedDocument(*options.Capabilities)
	} else if options.Capabilities == nil && out.old != nil {
		inputs.CapabilityFile = out.old.CapabilityFile
		document, err = p.recordedDocument(out.old, out.text)
	}
	if err != nil {
		return nil, err
	}
	want, err := codegen.Generate(s.snapshot.Contract(document), inputs)
	if err != nil {
		return nil, err
	}
	r.Field("file", out.shown)
	command := p.regenerate(&generated{name: out.shown}, p.pin)
	switch {
	case bytes.Equal(textfile.LF(out.text), want):
		r.Check("contracts")
		r.Section("Up to date", out.shown)
	case options.Check && out.old == nil:
		r.Check("contracts", codeContractStale.Errorf(p.pin.At, "%s has not been generated", out.shown).Fixf("run `%s`", command))
	case options.Check:
		r.Check("contracts", difference(out.shown, out.text, want, command)...)
	default:
		changes, err := txn.Update(ctx, out.dir, func() (txn.Files, error) { return txn.Files{out.name: want}, nil })
		showChanges(r, changes, false)
		return r, err
	}
	return r, nil
}

// locate returns the folder to reach a path that the user gave through, which
// is the project's unless the path leaves it, and the path's name in it.
func (p *Project) locate(name string) (*project.Dir, string, error) {
	// The links in the part that exists are the user's own choice.
	folder, rest := filepath.Split(p.path(name))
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
	if inside, err := filepath.Rel(p.Dir.Path, filepath.Join(folder, rest)); err == nil && filepath.IsLocal(inside) {
		return p.Dir, filepath.ToSlash(inside), nil
	}
	if inside, err := filepath.Rel(p.Dir.Path, p.path(name)); err == nil && filepath.IsLocal(inside) {
		return nil, "", fmt.Errorf("%s: a symbolic link leads out of the project", name)
	}
	dir, err := project.Open(folder)
	if err == nil {
		p.closers = append(p.closers, dir)
	}
	return dir, filepath.ToSlash(rest), err
}

// namedDocument reads a capability document, and returns the path to record for it.
func (p *Project) namedDocument(name string) (string, *contracts.Document, error) {
	dir, name, err := p.locate(name)
	if err != nil {
		return "", nil, err
	}
	document, err := readDocument(dir, name)
	if dir != p.Dir {
		name = outsideProject
	}
	return name, document, err
}

// An output is the file that a contract goes to.
type output struct {
	dir *project.Dir
	// name is its name in dir, and shown its path from the project root.
	name, shown string
	// old and text are what it holds now, and are nil if it is new.
	old  *generated
	text []byte
}

func (p *Project) openOutput(name string) (*output, error) {
	info, err := os.Stat(p.path(name))
	isFolder := err == nil && info.IsDir() || strings.HasSuffix(name, "/")
	if isFolder {
		name = filepath.Join(name, codegen.DefaultFile)
	}
	out := &output{}
	if out.dir, out.name, err = p.locate(name); err != nil {
		return nil, err
	}
	for _, sibling := range out.siblings() {
		if g, _ := readGenerated(out.dir, sibling); isFolder && g != nil {
			out.name = sibling
		}
	}
	out.shown, _ = filepath.Rel(p.Dir.Path, filepath.Join(out.dir.Path, out.name))
	out.shown = cmp.Or(filepath.ToSlash(out.shown), out.name)
	if path.Ext(out.name) != ".go" {
		return nil, fmt.Errorf("%s: a contract's name must end in .go", out.shown)
	}
	if !out.dir.Exists(out.name) {
		return out, nil
	}
	if out.text, err = out.dir.ReadText(out.name); err != nil {
		return nil, err
	}
	// A contract whose record is damaged, as by a merge, is still dshlock's to replace.
	if out.old, err = readGenerated(out.dir, out.name); out.old == nil && len(out.text) > 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s: dshlock did not generate this file, and leaves it alone; pass another --out", out.shown))
	}
	return out, nil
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
		if err == nil && name != o.name && !bytes.Contains(text[:file.Package], []byte("//go:build ignore")) && !strings.HasSuffix(file.Name.Name, "_test") {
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
