package contract

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/diag"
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
		diag.Check(r, "contracts", append(differences(s, outputs, again), notes...)...)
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

// differences returns a finding for each stale output, with the action that writes it.
func differences(s *standing.Standing, stale []*output, again report.Action) []diag.Finding {
	var findings []diag.Finding
	for _, o := range stale {
		if o.old == nil {
			findings = append(findings, diag.Errorf(codeContractStale, s.Pin.At, "%s has not been generated", o.shown).Fixf("run %s", again))
		} else {
			findings = append(findings, difference(o.shown, o.text, o.want, again)...)
		}
	}
	return findings
}
