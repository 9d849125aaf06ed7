package loader

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/internal/resolve"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/npm"
)

// ReadBundle returns the patches of a bundle, or why a commit rejects them. With unbuilt, a file may be missing.
func ReadBundle(to *resolve.Release, files textfile.Files, manifest *npm.Manifest, unbuilt bool) (all []*project.CordisRow, rejected []diag.Finding) {
	declared := manifest.Doc.Get("dsh", "bundle", "patch")
	if declared.Is(jsondoc.Array) && to.Mark("app-boot", "bundlePatchFiles") == nil {
		return nil, []diag.Finding{diag.Errorf(codePatchRejected, declared.Place, "%s does not take a list as dsh.bundle.patch", to.Name).Fixf("put the patches in one file, and name that")}
	}
	for _, name := range manifest.BundlePatches() {
		if _, err := files.ReadText(name); errors.Is(err, fs.ErrNotExist) && !unbuilt {
			rejected = append(rejected, diag.Errorf(codePatchRejected, declared.Place, "%s, which dsh.bundle.patch names, is not there", name).Fixf("publish it with the package"))
		}
		rows, faults := readPatches(files, name)
		all, rejected = append(all, rows...), append(rejected, faults...)
	}
	return all, rejected
}

// readPatches reads one file of patches. One that cannot be opened has none, and the check of the project's files says so.
func readPatches(files textfile.Files, name string) ([]*project.CordisRow, []diag.Finding) {
	text, err := files.ReadText(name)
	if err != nil || len(text) > project.MaxCordisSize {
		return nil, nil
	}
	if err = checkForm(text); err == nil {
		rows, _ := project.ReadPatches(files, name)
		return rows, nil
	}
	at, reason := textfile.Place{File: name, Line: 1}, err.Error()
	if match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(reason); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
		reason = match[2]
	}
	return nil, []diag.Finding{diag.Errorf(codePatchRejected, at, "the loader rejects this file: %s", reason).Fixf("make it one YAML list of patches, or [] for none")}
}

// checkForm returns the reason that a text is not one YAML list of mappings, or nil.
func checkForm(text []byte) error {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.SequenceNode ||
		slices.ContainsFunc(document.Content[0].Content, func(item *yaml.Node) bool { return cmp.Or(item.Alias, item).Kind != yaml.MappingNode }) {
		return errors.New("it is not a list of mappings")
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("it holds more than one document"))
	}
	if err := document.Decode(new(any)); err != nil && strings.Contains(err.Error(), "already defined") {
		return err
	}
	return nil
}
