package contract

import (
	"bytes"
	"cmp"
	"context"

	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/lock/files/textfile"
	"github.com/dshlock/dshlock/lock/files/txn"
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
	// Check compares instead of writing.
	Check bool
}

// Generate writes the Go contract of the selected snapshot. It writes nothing
// for a commit that is not audited, nor if the file is up to date.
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
	want, err := codegen.Generate(v.Snapshot.Contract(document), inputs)
	if err != nil {
		return nil, err
	}
	r.File = out.shown
	again := Generated{Name: out.shown}.Regenerating(s, s.Pin)
	switch {
	case bytes.Equal(textfile.LF(out.text), want):
		r.Check("contracts")
	case options.Check && out.old == nil:
		r.Check("contracts", codeContractStale.Errorf(s.Pin.At, "%s has not been generated", out.shown).Fixf("run %s", again))
	case options.Check:
		r.Check("contracts", difference(out.shown, out.text, want, again)...)
	default:
		changes, err := txn.Update(ctx, out.dir, func() (txn.Files, error) { return txn.Files{out.name: want}, nil })
		r.Changes = report.ChangesOf(changes)
		return r, err
	}
	return r, nil
}
