package bench

import (
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// generatePlugin writes a project whose files use the packages by turns, with a
// pnpm lock that holds those at version.
func generatePlugin(dir string, s size, packages []harnessPackage, version string) error {
	var err error
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	for n := range s.files {
		p := packages[n%len(packages)]
		write(fmt.Sprintf("src/area%d/feature%d.ts", n/20, n), fmt.Sprintf(`import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/%s'

export const inject = ['%s']

export function apply(ctx: Context, ...args: Parameters<Context['%[2]s']['%[3]s']>) {
  const service = ctx.%[2]s
  return service.%[3]s(...args)
}

`, p.name, p.service, p.method)+partSource(n, 0))
	}
	var ranges []string
	for _, p := range packages {
		ranges = append(ranges, fmt.Sprintf(`    "@deepseek-ai/%s": %q`, p.name, version))
	}
	write("package.json", "{\n  \"name\": \"plugin\", \"version\": \"1.0.0\", \"type\": \"module\",\n  \"devDependencies\": {\n"+strings.Join(ranges, ",\n")+"\n  }\n}\n")
	write("tsconfig.json", `{"compilerOptions": {"strict": true, "module": "nodenext", "target": "esnext"}, "include": ["src"]}`)
	write("pnpm-lock.yaml", pnpmLock(s.lockBytes, packages, version))
	return err
}

// pnpmLock returns a lock of the packages, and of others until it has that size.
func pnpmLock(size int, packages []harnessPackage, version string) string {
	var importer, resolved, snapshots strings.Builder
	add := func(name, version string, n int) {
		sum := sha512.Sum512([]byte(name))
		fmt.Fprintf(&resolved, "\n  '%s@%s':\n    resolution: {integrity: sha512-%s}\n    engines: {node: '>=18'}\n", name, version, base64.StdEncoding.EncodeToString(sum[:]))
		fmt.Fprintf(&snapshots, "\n  '%s@%s':\n    dependencies:\n      library%d: 1.0.0\n", name, version, n/2)
	}
	for _, p := range packages {
		fmt.Fprintf(&importer, "      '@deepseek-ai/%s':\n        specifier: %s\n        version: %[2]s\n", p.name, version)
		add("@deepseek-ai/"+p.name, version, 0)
	}
	for n := 0; n == 0 || importer.Len()+resolved.Len()+snapshots.Len() < size; n++ {
		add(fmt.Sprint("library", n), "1.0.0", n)
	}
	return fmt.Sprintf("lockfileVersion: '9.0'\n\nimporters:\n\n  .:\n    devDependencies:\n%s\npackages:\n%s\nsnapshots:\n%s", &importer, &resolved, &snapshots)
}
