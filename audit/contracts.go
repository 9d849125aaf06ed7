package audit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
	"github.com/dshlock/dshlock/lock/textfile"
)

const (
	codeContractStale report.Code = "contract-stale"
	codeContractOther report.Code = "contract-other-commit"
)

// A generated is a Go contract in the project.
type generated struct {
	name string
	codegen.Inputs
}

// at is the line that records the contract's inputs.
func (g generated) at() textfile.Place { return textfile.Place{File: g.name, Line: 2} }

// readGenerated returns nil for a file that dshlock did not write.
func readGenerated(dir *project.Dir, name string) (*generated, error) {
	if info, err := dir.Root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := dir.Root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, codegen.HeadSize))
	if err != nil {
		return nil, err
	}
	inputs, err := codegen.ReadInputs(name, head)
	if errors.Is(err, codegen.ErrNotGenerated) {
		return nil, nil
	}
	return &generated{name, inputs}, err
}

// contracts finds the project's own generated contracts: not those of a
// vendored module, nor of a folder with a pin of its own.
func (p *Project) contracts(ctx context.Context) ([]*generated, error) {
	files, err := p.Dir.Files(ctx)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		before, _, vendored := strings.Cut("/"+name, "/vendor/")
		return path.Ext(name) != ".go" || vendored && p.Dir.Exists("."+before+"/vendor/modules.txt")
	})
	found, err := source.Map(ctx, files, func(name string) (*generated, error) { return readGenerated(p.Dir, name) })
	return slices.DeleteFunc(found, func(g *generated) bool { return g == nil || !p.owns(ctx, path.Dir(g.name)) }), err
}

func (p *Project) owns(ctx context.Context, folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		dir, err := project.Open(filepath.Join(p.Dir.Path, folder))
		if err != nil {
			continue
		}
		nested, err := lock.Read(ctx, dir)
		_ = dir.Close()
		if err != nil || nested.File != nil && nested.File.Name != "package.json" {
			return false
		}
	}
	return true
}

// regenerate returns the command that writes a contract afresh for a pin.
func (p *Project) regenerate(g *generated, pin *lock.Pin) string {
	out, err := filepath.Rel(p.Here, filepath.Join(p.Dir.Path, g.name))
	if err != nil {
		out = g.name
	}
	return "dshlock " + shellLine(append([]string{"generate", "--out", filepath.ToSlash(out)}, p.on(pin)...))
}

func (v *verification) checkContracts(ctx context.Context) error {
	found, err := v.contracts(ctx)
	if err != nil || len(found) == 0 {
		return err
	}
	var findings []report.Finding
	skip := ""
	for _, g := range found {
		switch {
		case v.standing.commit != "" && (g.Commit != v.standing.commit || g.OverlayDigest != v.pin.OverlayDigest()):
			other := codeContractOther.Errorf(g.at(), "this contract was made for %s, not for the pinned commit", v.describe(g.Commit, g.OverlayDigest)).
				Fixf("run `%s`", v.regenerate(g, v.pin))
			findings = append(findings, v.onPin([]report.Finding{other})...)
		case v.standing.snapshot == nil:
			skip = "only an audited commit has a contract; settle the pin's standing first"
		default:
			stale, err := v.stale(g, v.standing.snapshot)
			if err != nil {
				return err
			}
			findings = append(findings, stale...)
		}
	}
	v.CheckOrSkip("contracts", skip, findings...)
	return nil
}

func (p *Project) describe(commit, overlayDigest string) string {
	if overlayDigest != "" {
		return commit + " with the overlay " + overlayDigest
	}
	if s := p.snapshot(commit, ""); s != nil {
		return s.Version + " (" + commit + ")"
	}
	return commit
}

// stale generates a contract again from the inputs that it records, and compares.
func (p *Project) stale(g *generated, snapshot *ledger.Snapshot) ([]report.Finding, error) {
	have, err := p.Dir.ReadText(g.name)
	if err != nil {
		return nil, err
	}
	document, err := p.recordedDocument(g, have)
	if err != nil {
		return []report.Finding{
			codeContractStale.Errorf(g.at(), "this contract cannot be made again: %v", err).Fixf("mend that, or run `%s --capabilities FILE`", p.regenerate(g, p.pin)),
		}, nil
	}
	want, err := codegen.Generate(snapshot.Contract(document), g.Options)
	if err != nil {
		return nil, g.at().Errorf("%w", err)
	}
	return difference(g.name, have, want, p.regenerate(g, p.pin)), nil
}

// outsideProject stands for the path of a capability document that the project
// does not hold. The contract's own copy of it is then the only one.
const outsideProject = "(outside the project)"

// recordedDocument returns the capability document that a contract with that
// text was made from, or nil for the packaged one.
func (p *Project) recordedDocument(g *generated, text []byte) (*contracts.Document, error) {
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
	return readDocument(p.Dir, g.CapabilityFile)
}

func readDocument(dir *project.Dir, name string) (*contracts.Document, error) {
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

// difference returns a finding unless have is want, line ends aside.
func difference(name string, have, want []byte, command string) []report.Finding {
	if have = textfile.LF(have); bytes.Equal(have, want) {
		return nil
	}
	same := 0
	for same < min(len(have), len(want)) && have[same] == want[same] {
		same++
	}
	at := textfile.Place{File: name, Line: textfile.Index(have).At(same)}
	return []report.Finding{codeContractStale.Errorf(at, "this contract is not what dshlock generates now").With(diffLines(name, have, want)...).Fixf("run `%s`", command)}
}

// diffLines returns a unified diff, cut short if it is long.
func diffLines(name string, before, after []byte) []string {
	const most = 120
	lines := strings.Split(strings.TrimSuffix(udiff.Unified(name, name, string(textfile.LF(before)), string(after)), "\n"), "\n")
	if len(lines) > most {
		return append(lines[:most], "…")
	}
	return lines
}
