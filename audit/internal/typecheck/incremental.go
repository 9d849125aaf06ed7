package typecheck

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// stateFile is where the compiler notes each file's hash and errors. Given it
// back, it still resolves every import, and checks only the files that a change can affect.
const stateFile = "state.tsbuildinfo"

// jobMark stands in the cached state for the temporary folder, which differs in each run.
const jobMark = "\x00"

var augments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s+(module|global)\b`) })

// augmentations returns the text of the project's files that add to another
// module or to the globals. These change the types in files that do not import
// them, so a change to one has everything checked again.
func augmentations(loaded *project.Project, names []string) (texts []string) {
	for _, name := range names {
		text, _ := loaded.Dir.ReadText(name) // the compiler says so if it cannot be read
		if slices.ContainsFunc(bytes.Split(text, []byte("declare"))[1:], augments().Match) {
			texts = append(texts, name, string(text))
		}
	}
	return texts
}

// stateKey names the state that a job may start from.
func (c *Checker) stateKey(j *job, harness *layout) cache.Key {
	config := strings.ReplaceAll(string(j.config(c.plan.root)), filepath.ToSlash(j.dir), jobMark)
	settings := []string{c.compiler.program, c.compiler.version, config, harness.Dir, strings.Join(c.plan.specifiers, "\x00")}
	return cache.NewKey("typecheck state", append(settings, c.plan.augmentations...)...)
}

// restoreState puts the state of the last such job into j's folder, and returns
// the function that keeps the new one.
func (c *Checker) restoreState(j *job, harness *layout) (keep func()) {
	key, file, dir := c.stateKey(j, harness), filepath.Join(j.dir, stateFile), []byte(filepath.ToSlash(j.dir))
	old, ok := c.cache.Get(key)
	if _ = os.Remove(file); ok {
		_ = os.WriteFile(file, bytes.ReplaceAll(old, []byte(jobMark), dir), 0o666) // without it, everything is checked
	}
	return func() {
		state, err := os.ReadFile(file)
		if state = bytes.ReplaceAll(state, dir, []byte(jobMark)); err == nil && !bytes.Equal(state, old) {
			c.cache.Put(key, state)
		}
	}
}
