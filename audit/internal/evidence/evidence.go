// Package evidence reads, checks and makes the files that a channel of a lock
// binds: its catalog, its copies of the product skills, and its Registry and
// verification reports.
package evidence

import (
	"errors"
	"io/fs"
	"path"

	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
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
