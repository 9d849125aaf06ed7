package npm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/programs"
)

// A Client asks the registry through the npm program, so that the user's own
// registries, scopes, proxies and logins apply.
type Client struct {
	// Dir is the folder whose .npmrc counts.
	Dir string
	// Registry overrides the configured registry, if set.
	Registry string
}

// Versions returns the published versions of a package that match a range.
// There are none where the registry says so; any other failure is an error.
func (c Client) Versions(ctx context.Context, name, spec string) ([]string, error) {
	if !IsName(name) || !IsRange(spec) {
		return nil, fmt.Errorf("%q is not a package name and a range", name+"@"+spec)
	}
	// npm answers from its cache when the registry is down, so give it an empty one.
	cache, err := os.MkdirTemp("", "dshlock-npm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	args := []string{"view", "--json", "--cache=" + cache, "--no-update-notifier", "--no-workspaces", "--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=1000"}
	if c.Registry != "" {
		args = append(args, "--registry="+c.Registry)
	}
	cmd, err := Command(ctx, c.Dir, append(args, "--", name+"@"+spec, "version")...)
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	out, runErr := cmd.Output()
	answer, _ := jsondoc.ParseLenient("npm", out) // npm may print nothing, and then answer is nil
	switch failure := answer.Get("error"); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failure.Get("code").Str() == "E404":
		return nil, nil
	case runErr != nil:
		cause := cmp.Or(failure.Get("summary").Str(), strings.TrimSpace(said.String()), runErr.Error())
		return nil, fmt.Errorf("npm view %s@%s: %s", name, spec, strings.TrimSpace(failure.Get("code").Str()+" "+cause))
	case answer.Is(jsondoc.String):
		return []string{answer.Text}, nil
	}
	return lists.Map(answer.Elements(), (*jsondoc.Value).Str), nil
}

// Command prepares the user's npm to run in dir.
func Command(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	search := programs.Outside(dir)
	program, err := search.Find("npm")
	if err != nil {
		return nil, fmt.Errorf("asking the registry needs npm: %w", err)
	}
	if !strings.EqualFold(filepath.Ext(program), ".cmd") {
		return search.Command(ctx, dir, program, args...), nil
	}
	// On Windows, a batch file would read ^, > and | in a range as its own syntax.
	script := filepath.Join(filepath.Dir(program), "node_modules", "npm", "bin", "npm-cli.js")
	return search.Command(ctx, dir, "node", append([]string{script}, args...)...), nil
}

// IsName reports whether npm reads a text as a package's name, and not as a path or an address.
func IsName(text string) bool { return packageName.MatchString(text) }

var packageName = regexp.MustCompile(`^(@[\w-][\w.-]*/)?[\w-][\w.-]*$`)

// Unalias returns the package and the range that a row asks the registry for.
func Unalias(name, spec string) (string, string) {
	name, spec, _ = released(name, spec)
	return name, spec
}
