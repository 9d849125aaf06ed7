package npm

import (
	"slices"

	"github.com/dshlock/dshlock/lock/files/textfile"
)

// A Lockfile lists the copies of DSH packages that an install makes.
type Lockfile struct {
	Name   string
	Copies []Copy
}

var lockfileReaders = []struct {
	name string
	read func(file string, text []byte) ([]Copy, error)
}{
	{"pnpm-lock.yaml", readPnpmLock},
	{"npm-shrinkwrap.json", readPackageLock},
	{"package-lock.json", readPackageLock},
	{"yarn.lock", readYarnLock},
}

// LockfileNames returns the base names of the lockfiles, in order of precedence.
func LockfileNames() []string {
	names := make([]string, len(lockfileReaders))
	for i, reader := range lockfileReaders {
		names[i] = reader.name
	}
	return names
}

func (t *Tree) readLockfiles() error {
	for _, reader := range lockfileReaders {
		if !t.dir.Exists(reader.name) {
			continue
		}
		text, err := t.dir.ReadText(reader.name)
		if err != nil {
			return err
		}
		if err := textfile.Conflict(reader.name, text); err != nil {
			return err
		}
		copies, err := reader.read(reader.name, text)
		if err != nil {
			return err
		}
		copies = slices.DeleteFunc(copies, func(c Copy) bool { return t.own[c.Name] })
		for _, c := range copies {
			if c.Origin == Registry && !IsVersion(c.Version) {
				return c.At.Errorf("%s is locked at %q, which is not a version", c.Name, c.Version)
			}
		}
		if len(copies) > 0 {
			t.Lockfiles = append(t.Lockfiles, Lockfile{reader.name, copies})
		}
	}
	return nil
}
