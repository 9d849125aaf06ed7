package typecheck

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// The compiler checks no types once it has met an error in a configuration or in syntax, and a crash
// prints none either. So every program has a file with one type error, and counts as checked only if
// that error is reported.
const (
	witnessFile = "witness.ts"
	witnessText = "export const witness: number = 'checked';\n"
	witnessCode = 2322

	// jsxKey lets every element take a key, as React's types do, so that these need not be installed.
	jsxKey = "declare global { namespace JSX { interface IntrinsicAttributes { key?: any } } }\n"

	configFile = "tsconfig.json"
	// maxAttempts bounds the runs of one program, each without what stopped the one before.
	maxAttempts = 5
)

// A job is a program in its temporary folder.
type job struct {
	dir     string // holds the configuration
	harness string // the Harness's sources, as the compiler names them
	options options
	fixed   options  // these are never dropped
	files   []string // from the project's root
}

func (c *Checker) run(ctx context.Context, p *program, harness *layout) (*Result, error) {
	temporary, err := os.MkdirTemp("", "dshlock-tsc-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temporary)
	j, err := c.newJob(realPath(temporary), p, harness)
	if err != nil {
		return nil, err
	}
	args := []string{"--project", configFile, "--pretty", "false"}
	if c.compiler.major >= 7 {
		// Programs run side by side already, and each further thread works out the Harness's types again.
		args = append(args, "--singleThreaded")
	}
	incremental := c.compiler.major >= 7 && c.cache != nil
	if incremental {
		args = append(args, "--incremental", "--tsBuildInfoFile", stateFile)
	}
	result := &Result{}
	for attempt := 1; ; attempt++ {
		if err := os.WriteFile(filepath.Join(j.dir, configFile), j.config(c.plan.root), 0o666); err != nil {
			return nil, err
		}
		keepState := func() {}
		if incremental {
			keepState = c.restoreState(j, harness)
		}
		out, err := c.compiler.output(ctx, j.dir, args...)
		if err != nil {
			return nil, err
		}
		diagnostics := parseDiagnostics(out, strings.NewReplacer(filepath.ToSlash(j.harness)+"/", "", filepath.ToSlash(c.plan.root)+"/", ""))
		if slices.ContainsFunc(diagnostics, func(d Diagnostic) bool {
			return path.Base(d.File) == unreachedFile && filepath.ToSlash(realPath(absolute(j.dir, d.File))) == absolute(realPath(harness.Dir), unreachedFile)
		}) {
			return nil, errUnreached
		}
		if slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.File == witnessFile && d.Code == witnessCode }) {
			for _, d := range diagnostics {
				d.File = j.projectFile(c.plan.root, d.File)
				if owner, ok := c.plan.owners[d.File]; ok && (owner == p || owner == nil) {
					result.Diagnostics = append(result.Diagnostics, d)
				}
			}
			keepState()
			return result, nil
		}
		if !j.dropCauses(c.plan.root, diagnostics, result) || attempt == maxAttempts {
			cause := "it printed " + excerpt(out)
			if len(diagnostics) > 0 {
				d := diagnostics[0]
				if name := j.projectFile(c.plan.root, d.File); filepath.IsLocal(name) {
					d.File = name
				}
				cause = fmt.Sprintf("%s: TS%d: %s", d.Place, d.Code, d.Message)
			}
			return nil, fmt.Errorf("tsc stopped before it checked any types: %s", cause)
		}
	}
}

func (c *Checker) newJob(dir string, p *program, harness *layout) (*job, error) {
	root := c.plan.root
	j := &job{dir: dir, options: checking(p.config, root), fixed: options{}, files: slices.Clone(p.files)}
	// Links put the project's node_modules folders above the Harness's sources, so that these find
	// their own dependencies, such as React, as the project does. Where links cannot be made, those
	// types are "any".
	modules := nodeModules(filepath.Join(root, filepath.FromSlash(path.Dir(p.config.Name))))
	for _, folder := range slices.Backward(modules) {
		j.dir = filepath.Join(j.dir, "in")
		if err := os.Mkdir(j.dir, 0o777); err != nil {
			return nil, err
		}
		_ = os.Symlink(folder, filepath.Join(j.dir, "node_modules"))
	}
	if j.harness = filepath.Join(j.dir, "harness"); os.Symlink(harness.Dir, j.harness) != nil {
		j.harness = harness.Dir
	}
	aliases := paths(p.config, root)
	for specifier, file := range harness.paths {
		aliases[specifier] = []string{absolute(j.harness, file)}
	}
	typeRoots := folders(p.config, root, "typeRoots")
	if typeRoots == nil {
		typeRoots = lists.Map(modules, func(folder string) string { return absolute(folder, "@types") })
	}
	// As an option, a package of types that is not installed would stop the compiler; as a reference it does not.
	var witness strings.Builder
	for _, name := range globalTypes(p.config, typeRoots) {
		fmt.Fprintf(&witness, "/// <reference types=\"%s\" />\n", name)
	}
	module := "preserve"
	if c.compiler.major == 5 && c.compiler.minor < 4 {
		module = "esnext"
	}
	for name, value := range map[string]any{
		"noEmit": true, "target": "esnext", "module": module, "moduleResolution": "bundler", "esModuleInterop": true,
		"allowImportingTsExtensions": true, "skipDefaultLibCheck": true, "paths": aliases,
		"types": []string{}, "typeRoots": append(typeRoots, c.compiler.typeRoots()...),
	} {
		j.fixed.set(name, value)
		delete(j.options, name)
	}
	return j, os.WriteFile(filepath.Join(j.dir, witnessFile), []byte(witness.String()+witnessText+jsxKey), 0o666)
}

// config returns the text of the job's tsconfig. The project's options come first, in order of name
// and one on each line from the second on.
func (j *job) config(root string) []byte {
	var lines []string
	for _, o := range []options{j.options, j.fixed} {
		for _, name := range slices.Sorted(maps.Keys(o)) {
			lines = append(lines, fmt.Sprintf("%q: %s", name, o[name]))
		}
	}
	files := lists.Map(j.files, func(name string) string { return absolute(root, name) })
	list := options{}
	list.set("files", append([]string{witnessFile}, files...))
	return fmt.Appendf(nil, "{\"compilerOptions\": {\n%s\n}, \"files\": %s}\n", strings.Join(lines, ",\n"), list["files"])
}

// dropCauses removes the options that this compiler refuses and the files that it cannot parse. It
// reports whether another run may get further.
func (j *job) dropCauses(root string, diagnostics []Diagnostic, result *Result) bool {
	names, dropped := slices.Sorted(maps.Keys(j.options)), false
	for _, d := range diagnostics {
		name := j.projectFile(root, d.File)
		if i := d.Line - 2; d.File == configFile && i >= 0 && i < len(names) {
			delete(j.options, names[i])
			dropped = true
		} else if i, ok := slices.BinarySearch(j.files, name); ok {
			j.files, dropped = slices.Delete(j.files, i, i+1), true
			result.Incomplete = append(result.Incomplete, fmt.Sprintf("%s:%d was not checked: TS%d: %s", name, d.Line, d.Code, d.Message))
		}
	}
	return dropped && len(j.files) > 0
}

// projectFile turns a file name that the compiler printed into a path from the project's root.
func (j *job) projectFile(root, printed string) string {
	name, err := filepath.Rel(root, filepath.FromSlash(absolute(j.dir, printed)))
	if err != nil {
		return ""
	}
	return filepath.ToSlash(name)
}

var diagnosticLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S.*?)\((\d{1,9}),(\d{1,9})\): error TS(\d{1,9}): (.*)`)
})

// parseDiagnostics reads the errors that have a file from the output of "tsc --pretty false". shorten
// is applied to their messages.
func parseDiagnostics(output string, shorten *strings.Replacer) []Diagnostic {
	var diagnostics []Diagnostic
	open := false // indented lines continue the last diagnostic
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if detail, ok := strings.CutPrefix(line, "  "); ok && open {
			last := &diagnostics[len(diagnostics)-1]
			last.Details = append(last.Details, shorten.Replace(detail))
			continue
		}
		match := diagnosticLine().FindStringSubmatch(line)
		if open = match != nil; !open {
			continue
		}
		d := Diagnostic{Message: shorten.Replace(match[5])}
		d.File = match[1]
		d.Line, _ = strconv.Atoi(match[2]) // the pattern admits only small numbers
		d.Column, _ = strconv.Atoi(match[3])
		d.Code, _ = strconv.Atoi(match[4])
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
}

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
