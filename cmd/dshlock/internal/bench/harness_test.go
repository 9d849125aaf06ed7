package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gitcmd"
)

// A size is how much input to generate.
type size struct{ packages, tags, files, lockBytes int }

var (
	usual       = size{packages: 250, tags: 4, files: 500, lockBytes: 2_000_000}
	smallPlugin = size{files: 30, lockBytes: 100_000}
)

func (s size) times(n int) size {
	return size{s.packages * n, s.tags * n, s.files * n, s.lockBytes * n}
}

// A harnessPackage is a package that provides a service.
type harnessPackage struct{ name, service, method string }

var realPackages = []harnessPackage{
	{"dsh-tools", "tools", "register"}, {"dsh-session", "sessions", "flush"}, {"dsh-llm", "llm", "stream"},
	{"dsh-agent", "agents", "list"}, {"dsh-commands", "commands", "register"},
}

func generatedPackages(s size) []harnessPackage {
	packages := []harnessPackage{{"dsh-llm", "llm", "run0"}, {"dsh-system-prompt", "systemPrompt", "run0"}, {"dsh-tools", "tools", "run0"}}
	for n := len(packages); n < s.packages; n++ {
		packages = append(packages, harnessPackage{fmt.Sprint("dsh-part", n), fmt.Sprint("part", n), "run0"})
	}
	return packages
}

func generatedVersion(release int) string { return fmt.Sprintf("0.9.%d", release) }
func generatedTag(release int) string     { return git.ReleasePrefix + generatedVersion(release) }

// generateHarness makes a bare repository in the proportions of the real one:
// for each package, six source files and a page of docs. Each release changes
// every manifest's version, and the source of one package in ten.
func generateHarness(ctx context.Context, dir string, s size) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if _, err := gitcmd.Output(ctx, dir, "init", "--bare", "--object-format=sha1"); err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		stream := bufio.NewWriter(writer)
		packages := generatedPackages(s)
		for release := 0; release < s.tags && ctx.Err() == nil; release++ {
			fmt.Fprintf(stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata 0\n", 1767225600+release)
			writeRelease(packages, release, func(path, content string) {
				fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
			})
			fmt.Fprintf(stream, "reset refs/tags/%s\nfrom refs/heads/main\n", generatedTag(release))
		}
		writer.CloseWithError(stream.Flush())
	}()
	load := gitcmd.Command(ctx, dir, "fast-import", "--quiet")
	load.Stdin = reader
	if _, err := timed(load); err != nil {
		return err
	}
	_, err := gitcmd.Output(ctx, dir, "repack", "-adf") // as a server would send it
	return err
}

// writeRelease writes the files that are new or changed in a release.
func writeRelease(packages []harnessPackage, release int, write func(path, content string)) {
	const manifest = `{
  "name": "@deepseek-ai/%s", "version": "%s", "type": "module",
  "exports": {".": {"types": "./lib/types/index.d.ts", "default": "./lib/index.js"}, "./package.json": "./package.json"},
  "files": ["lib"], "publishConfig": {"access": "public"}, "peerDependencies": {%s}
}`
	version := generatedVersion(release)
	write("package.json", fmt.Sprintf(`{"version": %q, "packageManager": "pnpm@11.7.0", "engines": {"node": ">=24"}}`, version))
	if release == 0 {
		write("pnpm-workspace.yaml", "packages:\n  - vendor/*\n  - packages/*/*\n")
		for _, name := range []string{"cordis", "cordis-plugin-include", "cordis-plugin-loader"} {
			write("vendor/"+name+"/package.json", fmt.Sprintf(manifest, name, "4.0.1", ""))
			write("vendor/"+name+"/src/index.ts", "export interface Events {}\nexport interface Context { on<K extends keyof Events>(name: K, listener: Events[K]): void }\n")
		}
	}
	for n, p := range packages {
		dir, parent := fmt.Sprintf("packages/group%d/%s/", n/5, p.name), packages[n/2].name
		write(dir+"package.json", fmt.Sprintf(manifest, p.name, version, `"@deepseek-ai/cordis": "workspace:^", "@deepseek-ai/`+parent+`": "workspace:^"`))
		if release == 0 {
			write("docs/"+p.name+".md", prose(n, 2000))
			for part := range 5 {
				write(fmt.Sprintf("%ssrc/part%d.ts", dir, part), partSource(n, part))
			}
		}
		if release == 0 || n%10 == release%10 {
			write(dir+"src/index.ts", indexSource(p, parent, release))
		}
	}
}

func indexSource(p harnessPackage, parent string, release int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "import type {} from '@deepseek-ai/cordis'\nimport type { Shape0x0 as Input } from '@deepseek-ai/%s'\n", parent)
	for part := range 5 {
		fmt.Fprintf(&text, "export * from './part%d.ts'\n", part)
	}
	fmt.Fprintf(&text, `declare module '@deepseek-ai/cordis' {
  interface Context { %s: Service }
  interface Events { '%[1]s/ready'(input: Input): void }
}
export class Service {
`, p.service)
	for n := range 10 + release {
		fmt.Fprintf(&text, "  /** %s */\n  run%d(input: Input, limit = %[2]d): string {\n    return input.id.slice(0, limit)\n  }\n", prose(n, 40), n)
	}
	return text.String() + "}\n"
}

func partSource(seed, part int) string {
	var text strings.Builder
	for n := range 5 {
		fmt.Fprintf(&text, `/** %s */
export interface Shape%dx%d { id: string; size?: number; tags: readonly string[] }
function describe%[3]d(shape: Shape%[2]dx%[3]d): string {
`, prose(seed*100+part*10+n, 100), part, n)
		for line := range 6 {
			fmt.Fprintf(&text, "  if (shape.tags.some(tag => /^x%d/.test(tag))) return `${shape.id} has ${shape.size ?? %d}`\n", line, seed)
		}
		text.WriteString("  return shape.id\n}\n")
	}
	return text.String()
}

// prose returns words that compress about as well as English.
func prose(seed, words int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var text []byte
	for range words {
		text = fmt.Appendf(text, "w%x ", int(random.ExpFloat64()*200)*31)
	}
	return string(text)
}
