// Package codegen writes a contract, and the types of a commit's data, as Go source.
//
// A contract's file imports nothing, and has a constant for each present capability and
// for no other, so code that names a capability compiles only against a commit
// that has it. The file of types imports only the standard library. The second
// line of each records its [Inputs], from which it can be made again and compared.
package codegen

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// DefaultFile is the name of a generated file, unless the project picks another.
const DefaultFile = "dsh_contract.go"

// Generate returns c as a gofmt-clean Go file. The same arguments always give
// the same bytes.
func Generate(c *contracts.Contract, options Options) ([]byte, error) {
	record, err := Inputs{Commit: c.Commit, OverlayDigest: c.OverlayDigest, Options: options}.record()
	if err != nil {
		return nil, err
	}
	if c.Document == nil || len(c.DevSessionProtocolVersions) == 0 {
		return nil, fmt.Errorf("the contract of %s names no dev-session protocol version", c.Commit)
	}
	text, err := sourceJSON(c, jsontext.WithIndent("  "))
	if err != nil {
		return nil, fmt.Errorf("write the contract of %s: %w", c.Commit, err)
	}

	f := newFile(options.Package, record)
	if c.Standing == "historical" {
		f.HeaderComment("// HISTORICAL: this commit is kept for analysis, and is no baseline for new work.")
	}
	f.identity(c)
	if err := f.capabilities(c); err != nil {
		return nil, err
	}
	f.protocol(c)
	f.constant("Digest", "is the SHA-256 of JSON, in hex.", jen.Lit(jsondoc.Digest([]byte(text))))
	f.constant("JSON", "is the whole contract, absent and unknown capabilities included. "+
		"Package github.com/dshlock/dshlock/contracts parses it.", jen.Op("`"+text+"`"))

	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// sourceJSON returns value as JSON that can stand in a Go comment or raw string.
func sourceJSON(value any, options ...json.Options) (string, error) {
	text, err := json.Marshal(value, append(options, json.Deterministic(true))...)
	return strings.NewReplacer("`", `\u0060`, "\ufeff", `\ufeff`).Replace(string(text)), err
}

type file struct{ *jen.File }

func newFile(pkg, record string) file {
	f := file{jen.NewFile(pkg)}
	f.HeaderComment(generatedLine)
	f.HeaderComment(record)
	return f
}

// contractNames returns every name that the file of c may declare.
func contractNames(c *contracts.Contract) []string {
	names := []string{"Commit", "OverlayDigest", "Version", "Standing", "DevSessionProtocolVersions", "DocumentDigest", "Digest", "JSON"}
	for id := range c.Capabilities {
		names = append(names, goName(id), "Capability"+goName(id))
	}
	return names
}

func (f file) identity(c *contracts.Contract) {
	f.constant("Commit", "is the audited DeepSeek Harness commit. This file holds for no other.", jen.Lit(c.Commit))
	if c.OverlayDigest != "" {
		f.constant("OverlayDigest", "is the SHA-256 of the patch that was audited with Commit.", jen.Lit(c.OverlayDigest))
	}
	f.constant("Version", "is the version that Commit declares. Only Commit identifies an API.", jen.Lit(c.Version))
	f.constant("Standing", "is baseline, superseded, historical or reviewed.", jen.Lit(c.Standing))
}

func (f file) capabilities(c *contracts.Contract) error {
	for _, id := range slices.Sorted(maps.Keys(c.Capabilities)) {
		fact, name := c.Capabilities[id], goName(id)
		if fact.State != contracts.Present {
			continue
		}
		if !token.IsIdentifier(strings.ReplaceAll(id, "-", "_")+"_") || !token.IsIdentifier(name) {
			return fmt.Errorf("capability %q has no Go name", id)
		}
		f.constant("Capability"+name, "is present at Commit. "+fact.Doc, jen.Lit(id))
		switch doc := "the value of Capability" + name + "."; {
		case fact.Number != nil:
			f.comment(name, "is "+doc)
			f.Const().Id(name).Int().Op("=").Lit(*fact.Number)
		case len(fact.Numbers) > 0:
			f.list(name, "returns "+doc, fact.Numbers)
		}
	}
	return nil
}

func (f file) protocol(c *contracts.Contract) {
	f.list("DevSessionProtocolVersions", "returns the dev-session protocol versions that a client may attach to. "+
		"They come from the capability document, not from Commit.", c.DevSessionProtocolVersions)
	f.constant("DocumentDigest", "is the SHA-256 of the capability document, as compact JSON with sorted keys.",
		jen.Lit(c.Document.Digest()))
}

func (f file) constant(name, doc string, value jen.Code) {
	f.comment(name, doc)
	f.Const().Id(name).Op("=").Add(value)
}

// list writes a function, since a variable could be changed by its users.
func (f file) list(name, doc string, numbers []int) {
	f.comment(name, doc)
	f.Func().Id(name).Params().Index().Int().Block(jen.Return(jen.Index().Int().ValuesFunc(func(g *jen.Group) {
		for _, n := range numbers {
			g.Lit(n)
		}
	})))
}

// comment writes the doc comment of name: one sentence, and any further paragraphs.
func (f file) comment(name, doc string, more ...string) {
	f.Line()
	f.Add(paragraphs(name+" "+doc, strings.Join(more, "\n\n")))
}

// docTags starts a paragraph at each tag and each item of a list in a JSDoc comment.
var docTags = strings.NewReplacer("\n@deprecated", "\n\nDeprecated:", "\n@", "\n\n@", "\n- ", "\n\n- ")

// paragraphs returns texts as one comment, in which a blank line stays one. It is nil if they are blank.
func paragraphs(texts ...string) (comment *jen.Statement) {
	for text := range strings.SplitSeq(docTags.Replace("\n"+strings.Join(texts, "\n\n")), "\n\n") {
		switch {
		case strings.TrimSpace(text) == "":
		case comment == nil:
			comment = wrapped(text)
		default:
			comment.Line().Comment("//").Line().Add(wrapped(text))
		}
	}
	return comment
}

// wrapped returns text as the lines of a comment. No line break in it survives, nor what Go source cannot hold.
func wrapped(text string) *jen.Statement {
	const width = 80
	lines, line := jen.Null(), "//"
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		if word == "+build" { // gofmt would take it for a build constraint
			word = "+ build"
		}
		if len(line)+1+len(word) > width && line != "//" {
			lines.Comment(line).Line()
			line = "//"
		}
		line += " " + word
	}
	return lines.Comment(line)
}

// HeadSize is how many of a file's first bytes [ReadInputs] needs.
const HeadSize = 8 << 10

// maxRecordSize keeps the record within [HeadSize], in UTF-16 too.
const maxRecordSize = HeadSize / 4

const (
	generatedLine = "// Code generated by dshlock generate. DO NOT EDIT."
	recordPrefix  = "// dshlock inputs: "
)

// ErrNotGenerated is what [ReadInputs] returns for a file that dshlock did not write.
var ErrNotGenerated = errors.New("not a contract generated by dshlock")

// Inputs are what a generated file was made from, apart from the ledger.
type Inputs struct {
	Commit        string `json:"commit"`
	OverlayDigest string `json:"overlay,omitempty"`
	// Types is set for a file of types, which is made from the commit's source.
	Types bool `json:"types,omitzero"`
	Options
}

// Options are a project's choices for a generated file.
type Options struct {
	// Package is the Go package's name.
	Package string `json:"package"`
	// CapabilityFile is the capability document's path, slash-separated and
	// relative to the project root. It is empty for the packaged document.
	CapabilityFile string `json:"capabilities,omitempty"`
}

// ReadInputs reads the record in the comments that open a generated file,
// given the file's name and at least its first [HeadSize] bytes. The error is
// [ErrNotGenerated], or a [*textfile.Error] if the record is damaged.
func ReadInputs(file string, head []byte) (Inputs, error) {
	text, err := textfile.Decode(head[:min(len(head), HeadSize)])
	if err != nil {
		return Inputs{}, ErrNotGenerated
	}
	at, err := textfile.Place{File: file}, ErrNotGenerated
	for line := range bytes.Lines(text) {
		at.Line++
		line = bytes.TrimSpace(line)
		if record, ok := bytes.CutPrefix(line, []byte(recordPrefix)); ok {
			return parseRecord(at, record)
		} else if string(line) == generatedLine {
			err = at.Errorf("the record of inputs is missing; generate the contract again")
		} else if bytes.HasPrefix(line, []byte("package ")) {
			break
		}
	}
	return Inputs{}, err
}

func parseRecord(at textfile.Place, record []byte) (Inputs, error) {
	var in Inputs
	err := json.Unmarshal(record, &in)
	if err == nil {
		err = in.validate()
	}
	if err != nil {
		return Inputs{}, at.Errorf("the record of inputs is damaged (%w); generate the contract again", err)
	}
	return in, nil
}

func (in Inputs) validate() error {
	switch {
	case len(in.Commit) != 40 || strings.Trim(in.Commit, "0123456789abcdef") != "":
		return fmt.Errorf("%q is not a full commit id", in.Commit)
	case !token.IsIdentifier(in.Package) || in.Package == "_":
		return fmt.Errorf("%q cannot be the name of a Go package", in.Package)
	default:
		return nil
	}
}

// record returns the comment line that [ReadInputs] reads.
func (in Inputs) record() (string, error) {
	if err := in.validate(); err != nil {
		return "", err
	}
	record, err := sourceJSON(in)
	if len(record) > maxRecordSize {
		err = fmt.Errorf("the package name and capability path exceed the limit of %d bytes", maxRecordSize)
	}
	return recordPrefix + record, err
}

// ReadContract returns the contract in the constant JSON of a generated file.
func ReadContract(text []byte) (*contracts.Contract, error) {
	_, rest, found := bytes.Cut(text, []byte("\nconst JSON = `"))
	literal, _, closed := bytes.Cut(rest, []byte("`"))
	if !found || !closed {
		return nil, errors.New("its constant JSON is missing")
	}
	return contracts.Parse(string(literal))
}
