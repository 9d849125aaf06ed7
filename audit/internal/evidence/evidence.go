// Package evidence reads, checks and makes the files that a channel of a lock
// binds: its catalog, its copies of the product skills, and its Registry and
// verification reports.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/lock"
)

var codeMissing = diag.Stored.Declare("file-missing",
	"A catalog, report, skill file or patch that the lock binds is not there.")

var codeDigest = diag.Stored.Declare("digest-mismatch",
	"A file does not have the SHA-256 that binds it.",
	"Such files are written by `switch`, `attest` and `promote`, and are not for editing or formatting.",
	"Exclude `baselines/` from your formatter.")

var codeResaved = diag.Stored.Declare("file-resaved",
	"A bound file matches its digest only without its CRLF line ends or byte order mark.",
	"Git on Windows does this to a checkout. dshlock reads the file as it was stored, but other tools hash",
	"its raw bytes and reject it. Add `/baselines/** -text` to `.gitattributes`.")

// Folder holds a folder for each channel.
const Folder = "baselines"

// Path returns where dshlock keeps a channel's file, given its key in the lock.
func Path(channel, key string) string { return path.Join(Folder, channel, key+".json") }

// ReadBound returns the content of a file that has that digest. Otherwise it
// returns nil, and a finding at the line that binds it, whose next step is fix.
//
// A file that only differs by its line ends or its encoding is read as it was
// stored, with a warning, since tools that hash raw bytes reject it.
func ReadBound(dir *confined.Dir, name, digest string, at textfile.Place, fix report.Text) ([]byte, []diag.Finding, error) {
	data, err := dir.ReadRaw(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, []diag.Finding{diag.Errorf(codeMissing, at, "%s is missing", name).Fixf("%s", fix)}, nil
	} else if err != nil {
		return nil, nil, err
	}
	actual := jsondoc.Digest(data)
	if actual == digest {
		return data, nil, nil
	}
	if text, err := textfile.Decode(data); err == nil && jsondoc.Digest(textfile.LF(text)) == digest {
		pattern := name
		if inChannel, _ := path.Match(Folder+"/*/*", name); inChannel {
			pattern = Folder + "/**"
		}
		return textfile.LF(text), []diag.Finding{
			diag.Warningf(codeResaved, textfile.Place{File: name, Line: 1}, "%s matches its digest only without its CRLF line ends or byte order mark", name).
				Fixf("add `/%s -text` to .gitattributes, and check the file out again", pattern),
		}, nil
	}
	return nil, []diag.Finding{
		diag.Errorf(codeDigest, at, "%s does not have the digest that binds it", name).With("bound:  "+digest, "actual: "+actual).Fixf("%s", fix),
	}, nil
}

// Read is [ReadBound] for a file that a pin binds.
func Read(dir *confined.Dir, artifact *lock.Artifact, fix report.Text) ([]byte, []diag.Finding, error) {
	return ReadBound(dir, artifact.Path.Text, artifact.Digest.Text, artifact.Digest.At, fix)
}

var codeStray = diag.Stored.Declare("skill-stray-file",
	"A channel's copy of a product skill has a file that the Harness's does not.",
	"The Node scripts that share the lock's format leave an earlier release's files behind. That is a warning,",
	"and an error for a release or a promotion.")

// A Baseline is what a channel keeps of its commit under baselines/: the catalog, and a copy
// of each product skill. It is named after that folder, and is not the standing of the same
// name.
type Baseline struct {
	Outline *catalog.Outline
	// Catalog is the stored text.
	Catalog []byte
	// skills holds the skills' files by their path under the skills folder.
	skills map[string][]byte
}

// eachSkillFile calls visit with each file's path under the skills folder.
func (b *Baseline) eachSkillFile(visit func(name string, skill catalog.Skill, file catalog.File) error) error {
	for _, skill := range b.Outline.ProductSkills {
		for _, file := range skill.Files {
			name := skill.Name + "/" + file.Path
			if clean, err := confined.CleanName(name); err != nil || clean != name {
				return fmt.Errorf("the catalog's skill file %q has no safe path", name)
			}
			if err := visit(name, skill, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func skillPath(channel, name string) string { return path.Join(Folder, channel, "skills", name) }

// Scan reads the baseline of a commit from its source.
func Scan(ctx context.Context, commit *git.Commit, origin catalog.Origin) (*Baseline, error) {
	scanned, err := catalog.Scan(ctx, commit, origin)
	if err != nil {
		return nil, err
	}
	b := &Baseline{Catalog: scanned.Stored(), skills: map[string][]byte{}}
	if b.Outline, err = catalog.ParseOutline("catalog.json", b.Catalog); err != nil {
		return nil, err
	}
	return b, b.eachSkillFile(func(name string, skill catalog.Skill, file catalog.File) (err error) {
		data, err := skill.ReadFile(commit, file.Path)
		b.skills[name] = append([]byte{}, data...) // an empty file is not a missing one
		return err
	})
}

// ReadCatalog reads the catalog that a pin binds. If the file is missing or is not the one
// that the pin binds, the baseline is nil and the findings say why.
func ReadCatalog(dir *confined.Dir, pin *lock.Pin) (*Baseline, []diag.Finding, error) {
	text, findings, err := Read(dir, pin.Catalog, restore(pin))
	if text == nil {
		return nil, findings, err
	}
	outline, err := catalog.ParseOutline(pin.Catalog.Path.Text, text)
	if err != nil {
		return nil, nil, err
	}
	return &Baseline{Outline: outline, Catalog: text, skills: map[string][]byte{}}, findings, nil
}

func restore(pin *lock.Pin) report.Text {
	if pin.Channel == lock.Edge {
		return report.Textf("restore it from git, or write it again with %s", report.Switch.With(pin.Commit))
	}
	return report.Textf("restore it from git; only %s writes this channel", report.Promote)
}

// ReadSkills reads the pin's copies of the product skills into b, and checks
// them against its catalog. A file that the catalog does not list gets the severity stray.
func (b *Baseline) ReadSkills(ctx context.Context, dir *confined.Dir, pin *lock.Pin, stray report.Severity) ([]diag.Finding, error) {
	var findings []diag.Finding
	err := b.eachSkillFile(func(name string, skill catalog.Skill, file catalog.File) error {
		// The Node scripts keep no copy of a skill that lies outside the folder that they know.
		if skill.Role != catalog.Product && !dir.Exists(skillPath(pin.Channel, skill.Name)) {
			return nil
		}
		data, found, err := ReadBound(dir, skillPath(pin.Channel, name), file.SHA256, pin.Catalog.Digest.At, restore(pin))
		b.skills[name], findings = data, append(findings, found...)
		return err
	})
	if err != nil {
		return nil, err
	}
	files, err := dir.Files(ctx)
	for _, skill := range b.Outline.ProductSkills {
		folder := skillPath(pin.Channel, skill.Name) + "/"
		for _, name := range files {
			rest, inside := strings.CutPrefix(name, folder)
			if _, listed := b.skills[skill.Name+"/"+rest]; inside && !listed && dir.Exists(name) {
				findings = append(findings, diag.Warningf(codeStray, textfile.Place{File: name, Line: 1}, "the skill %s has no such file in the Harness", skill.Name).As(stray).Fixf("delete it"))
			}
		}
	}
	return findings, err
}

// Write adds to files the baseline as a channel keeps it. It deletes the skill
// files of old, the baseline that the channel had, unless old is nil.
func (b *Baseline) Write(files txn.Files, channel string, old *Baseline) error {
	if old != nil {
		err := old.eachSkillFile(func(name string, _ catalog.Skill, _ catalog.File) error {
			files[skillPath(channel, name)] = nil
			return nil
		})
		if err != nil {
			return err
		}
	}
	files[Path(channel, lock.CatalogKey)] = b.Catalog
	for name, data := range b.skills {
		files[skillPath(channel, name)] = data
	}
	return nil
}
