package contract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/audit/internal/payload"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
)

// Options say what [Generate] writes.
type Options struct {
	// Out is the file, or its folder. The default is the contract that the
	// working folder has, or else dsh_contract.go there.
	Out string
	// Package defaults to that of the other Go files in the folder.
	Package string
	// Capabilities is the path of a capability document, and "" the packaged
	// one. If it is nil, an existing contract keeps the one that it records.
	Capabilities *string
	// Types also writes dsh_types.go beside the contract, from the source of
	// the commit. Once that file is there, it is written with or without this.
	Types bool
	// Check compares instead of writing.
	Check bool
}

// Generate writes the Go contract of the selected snapshot, and its types. It
// writes nothing for a commit that is not audited, nor a file that is up to date.
func Generate(ctx context.Context, s *standing.Standing, options Options) (*report.Report, error) {
	v, err := s.Selected(ctx)
	if err != nil {
		return nil, err
	}
	r := v.Report()
	if !v.Usable() {
		return r, nil
	}
	out, err := openOutput(s, options.Out)
	if err != nil {
		return nil, err
	}
	if out.dir != s.Dir {
		defer out.dir.Close()
	}
	inputs := codegen.Options{Package: cmp.Or(options.Package, out.packageName())}
	var document *contracts.Document
	if options.Capabilities != nil && *options.Capabilities != "" {
		inputs.CapabilityFile, document, err = namedDocument(s, *options.Capabilities)
	} else if options.Capabilities == nil && out.old != nil {
		inputs.CapabilityFile = out.old.CapabilityFile
		document, err = recordedDocument(s, out.old, out.text)
	}
	if err != nil {
		return nil, err
	}
	c := v.Snapshot.Contract(document)
	if options.Check {
		c = asKnownTo(out.text, c)
	}
	want, err := codegen.Generate(c, inputs)
	if err != nil {
		return nil, err
	}
	out.want, r.File = want, out.shown
	outputs := []*output{out}
	var notes []diag.Finding
	if beside, err := typesBeside(out, options.Types); err != nil {
		return nil, err
	} else if beside != nil {
		types, err := generateTypes(ctx, s, v.Snapshot, inputs.Package)
		if err != nil {
			return nil, err
		}
		beside.want, outputs, notes = []byte(types.Source), append(outputs, beside), untyped(beside.shown, types)
	}
	again := Generated{Name: out.shown, hasTypes: len(outputs) > 1}.Regenerating(s, s.Pin)
	outputs = slices.DeleteFunc(outputs, func(o *output) bool { return bytes.Equal(textfile.LF(o.text), o.want) })
	if options.Check || len(outputs) == 0 {
		var findings []diag.Finding
		for _, o := range outputs {
			if o.old == nil {
				findings = append(findings, diag.Errorf(codeContractStale, s.Pin.At, "%s has not been generated", o.shown).Fixf("run %s", again))
			} else {
				findings = append(findings, difference(o.shown, o.text, o.want, again)...)
			}
		}
		diag.Check(r, "contracts", append(findings, notes...)...)
		return r, nil
	}
	files := txn.Files{}
	for _, o := range outputs {
		files[o.name] = o.want
	}
	changes, err := txn.Update(ctx, out.dir, func() (txn.Files, error) { return files, nil })
	r.Changes = diag.ChangesOf(changes)
	diag.Add(r, notes...)
	return r, err
}

// outsideProject stands for the path of a capability document that the project
// does not hold. The contract's own copy of it is then the only one.
const outsideProject = "(outside the project)"

// recordedDocument returns the capability document that a contract with that
// text was made from, or nil for the packaged one.
func recordedDocument(s *standing.Standing, g *Generated, text []byte) (*contracts.Document, error) {
	switch g.CapabilityFile {
	case "":
		return nil, nil
	case outsideProject:
		contract, err := codegen.ReadContract(text)
		if err != nil {
			return nil, err
		}
		return contract.Document, nil
	}
	return readDocument(s.Dir, g.CapabilityFile)
}

func readDocument(dir *confined.Dir, name string) (*contracts.Document, error) {
	text, err := dir.ReadText(name)
	if err != nil {
		return nil, err
	}
	document, err := contracts.ParseDocument(text)
	if fault, ok := errors.AsType[*contracts.DocumentError](err); ok {
		return nil, textfile.Place{File: name, Line: fault.Line}.Errorf("%w", fault.Err)
	}
	return document, err
}

// namedDocument reads a capability document, and returns the path to record for it.
func namedDocument(s *standing.Standing, name string) (string, *contracts.Document, error) {
	dir, name, err := locate(s, name)
	if err != nil {
		return "", nil, err
	}
	document, err := readDocument(dir, name)
	if dir != s.Dir {
		defer dir.Close()
		name = outsideProject
	}
	return name, document, err
}

var codeUntyped = diag.Stored.Declare("type-left-as-json",
	"A type of the Harness could not be worked out from its source, and is a json.RawMessage in the generated Go.",
	"Nothing is lost in decoding, but a change to that type is no compile error.")

// generateTypes returns the Go types of the selected pin, whose audit is snapshot. The error is a
// [*standing.NotFetchedError] if its source is not at hand.
func generateTypes(ctx context.Context, s *standing.Standing, snapshot *ledger.Snapshot, pkg string) (*codegen.Types, error) {
	tree, err := s.Tree(ctx, "")
	if err != nil {
		return nil, err
	}
	c := snapshot.Contract(nil)
	if tree.Base.ID != c.Commit || tree.OverlayDigest != c.OverlayDigest {
		return nil, fmt.Errorf("the source at hand is %s, not the audited %s", describe(s, tree.Base.ID, tree.OverlayDigest), describe(s, c.Commit, c.OverlayDigest))
	}
	surface, err := s.Sources.Surface(ctx, tree.Commit)
	if err != nil {
		return nil, err
	}
	types := harness.Remember(surface, fmt.Sprintf("go types %q %q %q", c.Commit, c.OverlayDigest, pkg), func() (*codegen.Types, bool) {
		var made *codegen.Types
		api, readErr := payload.Read(surface)
		if err = readErr; err == nil {
			made, err = codegen.GenerateTypes(api, c, pkg)
		}
		return made, err == nil
	})
	return types, err
}

// typesBeside returns the file of types that goes with a contract. It is nil unless it is wanted or is
// there already, since types that stayed behind at another commit would be wrong in silence.
func typesBeside(contract *output, wanted bool) (*output, error) {
	out := &output{dir: contract.dir, name: path.Join(path.Dir(contract.name), codegen.TypesFile), shown: path.Join(path.Dir(contract.shown), codegen.TypesFile)}
	g, damage := readGenerated(out.dir, out.name)
	if there := g != nil && (g.Types || damage != nil) && out.name != contract.name; !wanted && !there {
		return nil, nil
	}
	if out.name == contract.name {
		return nil, diag.NewError("%s is the name of the file of types; pass another %s", out.shown, report.OutputFile)
	}
	return out, out.read(true)
}

// untyped returns a note that lists the types that are left as JSON, if there are any.
func untyped(name string, types *codegen.Types) []diag.Finding {
	if len(types.Untyped) == 0 {
		return nil
	}
	note := diag.Notef(codeUntyped, textfile.Place{File: name, Line: 1}, "some types could not be worked out, and are left as JSON")
	for _, place := range types.Untyped {
		note = note.With(place.Name + ": " + place.Reason)
	}
	return []diag.Finding{note}
}
