package npm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/lists"
)

// A Lockfile lists the copies of the Harness's packages that an install makes.
type Lockfile struct {
	Name string
	// Copies are those of DSH packages.
	Copies []Copy
	// Companions are those of the packages that have versions of their own, such as Cordis.
	Companions []Copy
}

// IsAbove reports whether the lockfile is that of a workspace of which the project is one member.
func (l Lockfile) IsAbove() bool { return strings.HasPrefix(l.Name, "../") }

// ErrUnreadable is the cause of refusing a lockfile of an unknown kind or version.
var ErrUnreadable = errors.New("so what it installs is not known")

func unreadable(at textfile.Place, format string) error {
	return at.Errorf("dshlock cannot read %s, %w; use a lockfile that it reads, or a later dshlock", format, ErrUnreadable)
}

// knownFormat returns an error unless a lockfile's version lies between oldest and newest.
func knownFormat(at textfile.Place, version string, oldest, newest int) error {
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); err != nil || n < oldest || n > newest {
		return unreadable(at, fmt.Sprintf("version %q of this lockfile", version))
	}
	return nil
}

type lockfileReader struct {
	name, manager string
	// read is nil for a kind that is known only by its name.
	read func(file string, text []byte) ([]Copy, error)
}

const pnpmLockFile, bunLock, bunBinaryLock = "pnpm-lock.yaml", "bun.lock", "bun.lockb"

var lockfileReaders = []lockfileReader{
	{pnpmLockFile, "pnpm", readPnpmLock},
	{"npm-shrinkwrap.json", "npm", readPackageLock},
	{"package-lock.json", "npm", readPackageLock},
	{"yarn.lock", "yarn", readYarnLock},
	{bunLock, "bun", readBunLock},
	{bunBinaryLock, "bun", nil},
	{"deno.lock", "deno", nil},
	{"vlt-lock.json", "vlt", nil},
}

// LockfileNames returns the base names of the lockfiles, in order of precedence.
func LockfileNames() []string {
	return lists.Map(lockfileReaders, func(reader lockfileReader) string { return reader.name })
}

// readLockfiles reads the lockfiles in one folder, and reports whether it has any.
func (t *Tree) readLockfiles(r root, folder string) (found bool, err error) {
	for _, reader := range lockfileReaders {
		name := path.Join(folder, reader.name)
		if !r.Exists(name) || reader.name == bunBinaryLock && r.Exists(path.Join(folder, bunLock)) {
			continue
		}
		found = true
		err := t.readLockfile(r, name, reader)
		if err == nil {
			continue
		} else if !errors.Is(err, ErrUnreadable) {
			return true, err
		}
		// A file that cannot be read matters only if it may hold the Harness.
		if raw, _ := r.ReadRaw(name); t.Unreadable == nil && (mentionsScope(raw) || len(t.Requests()) > 0) {
			t.Unreadable = err
		}
	}
	return found, nil
}

func (t *Tree) readLockfile(r root, name string, reader lockfileReader) error {
	lockfile := Lockfile{Name: r.name(name)}
	if reader.read == nil {
		return unreadable(textfile.Place{File: lockfile.Name}, "this kind of lockfile")
	}
	text, err := r.ReadText(name)
	if err != nil {
		return err
	}
	if !isJSON(text) && bytes.Count(text, []byte("\r")) > bytes.Count(text, []byte("\r\n")) {
		return textfile.Place{File: lockfile.Name}.Errorf("its lines end in a bare carriage return; save it with LF or CRLF")
	}
	if err := textfile.Conflict(lockfile.Name, text); err != nil {
		return err
	}
	copies, err := reader.read(lockfile.Name, text)
	if err != nil {
		return err
	}
	for _, c := range slices.DeleteFunc(copies, func(c Copy) bool { return t.own[c.Name] }) {
		switch {
		case IsDSH(c.Name) && c.Origin == Registry && !IsVersion(c.Version):
			return c.At.Errorf("%s is locked at %q, which is not a version", c.Name, c.Version)
		case IsDSH(c.Name):
			lockfile.Copies = append(lockfile.Copies, c)
		default:
			lockfile.Companions = append(lockfile.Companions, c)
		}
	}
	if len(lockfile.Copies)+len(lockfile.Companions) > 0 {
		t.Lockfiles = append(t.Lockfiles, lockfile)
	}
	return nil
}

// Locked returns the copies in every lockfile, companions included.
func (t *Tree) Locked() []Copy {
	return slices.Concat(lists.Map(t.Lockfiles, func(l Lockfile) []Copy { return slices.Concat(l.Copies, l.Companions) })...)
}

// A block is one "key: value" line of a lockfile, without its quotes, and the lines that are indented under it.
// pnpm and Yarn write only block mappings with one key to a line, and a YAML parser takes many times the time
// and memory to say the same; Yarn 1's format, which puts no colon before a value, is not YAML at all.
type block struct {
	at               textfile.Place
	key, value, body string
}

// wholeFile returns the block whose children are the keys at the margin of a file.
func wholeFile(name string, text []byte) block {
	return block{at: textfile.Place{File: name}, body: string(text)}
}

// children yields the outermost blocks in the body of b.
func (b block) children(yield func(block) bool) {
	var child block
	level, start, end := math.MaxInt, 0, 0
	for line := range strings.Lines(b.body) {
		b.at.Line, end = b.at.Line+1, end+len(line)
		// YAML writes a very long key as "? key", and its value after ": ".
		content := strings.TrimLeft(line, " :")
		indent := len(line) - len(content)
		if indent > level {
			child.body = b.body[start:end]
			continue
		}
		content = strings.TrimPrefix(strings.TrimSpace(content), "? ")
		if content == "" || content[0] == '#' || content[0] == '-' {
			continue
		}
		if start > 0 && !yield(child) {
			return
		}
		key, value := splitRow(content)
		child, level, start = block{at: b.at, key: strings.Trim(key, `'"`), value: strings.Trim(value, `'"`)}, indent, end
	}
	if start > 0 {
		yield(child)
	}
}

// get returns the first child with that key, or else the zero block.
func (b block) get(key string) block {
	for child := range b.children {
		if child.key == key {
			return child
		}
	}
	return block{}
}

func splitRow(content string) (key, value string) {
	if key, ok := strings.CutSuffix(content, ":"); ok {
		return key, ""
	}
	start := 0
	if quote := content[0]; quote == '\'' || quote == '"' {
		start = strings.IndexByte(content[1:], quote) + 1
	}
	rest, value, _ := strings.Cut(content[start:], " ")
	value, _, _ = strings.Cut(" "+value, " #")
	return strings.TrimSuffix(content[:start]+rest, ":"), strings.TrimSpace(value)
}

// mentionsScope is a quick test that spares a text any closer look.
func mentionsScope(text []byte) bool { return bytes.Contains(text, []byte(Scope)) }

// readYarnLock reads the yarn.lock of any Yarn. An entry's key lists the
// requests that it answers; Yarn 1 gives its address as "resolved", and later
// ones give name@specifier as "resolution".
func readYarnLock(file string, text []byte) (copies []Copy, err error) {
	if isJSON(text) {
		return nil, unreadable(textfile.Place{File: file, Line: 1}, "Yarn's JSON format")
	}
	for entry := range wholeFile(file, text).children {
		if entry.key == "__metadata" {
			format := entry.get("version")
			err = knownFormat(cmp.Or(format.at, entry.at), format.value, 1, 10)
		}
		first, _, _ := strings.Cut(entry.key, ",")
		name, spec := splitSpec(strings.TrimSuffix(first, `"`))
		request, ok := requestOf(name, spec, entry.at)
		if !ok {
			continue
		}
		c := Copy{request.Name, entry.get("version").value, request.Origin(), entry.at}
		if resolution := entry.get("resolution").value; resolution != "" {
			name, spec := splitSpec(resolution)
			spec, _, _ = strings.Cut(spec, "::")
			if c.Origin = OriginOf(name, spec); name != c.Name {
				c.Origin = Aliased
			}
		} else if c.Origin == Registry {
			c.Origin = originOfDownload(c.Name, c.Version, entry.get("resolved").value)
		}
		copies = append(copies, c)
	}
	return withoutPatchBases(copies), err
}

// withoutPatchBases drops the release that a patch applies to: Yarn lists it
// beside the patched copy, and installs only the latter. It also drops the
// version that Yarn makes up for a link.
func withoutPatchBases(copies []Copy) []Copy {
	patched := map[string]bool{}
	for i, c := range copies {
		switch c.Origin {
		case Patched:
			patched[c.key()] = true
		case Linked, Workspace:
			copies[i].Version = ""
		}
	}
	return slices.DeleteFunc(copies, func(c Copy) bool { return c.Origin == Registry && patched[c.key()] })
}
