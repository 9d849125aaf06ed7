package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dshlock/dshlock/internal/git/gittest"
)

// The fixture Harness has the two releases that the manual moves between, so
// that the manual's commands run on it as they do on the real one.
const (
	oldRelease = "0.1.0-rc.8"
	newRelease = "0.1.1-rc.2"
)

const skills = "packages/preset/agent-presets/presets/coding/skills/"

// fixtureHarness makes a repository with the two releases, and on main one
// further commit that still carries the newer one's version.
func fixtureHarness(t *testing.T) *gittest.Repo {
	repo := gittest.New(t)
	repo.Commit(release(oldRelease).With(gittest.Files{
		"packages/core/tools/src/index.ts":    tools + "export const legacyTool = 1\n",
		skills + "review/SKILL.md":            "---\nname: review\n---\nReview.\n",
		skills + "review/references/check.md": "Check.\n",
	}).With(harnessPackage("packages/util/old", "dsh-old", oldRelease, "")), "dsh-v"+oldRelease)
	newer := release(newRelease).With(gittest.Files{skills + "plan/SKILL.md": "---\nname: plan\n---\nPlan.\n"})
	repo.Commit(newer, "dsh-v"+newRelease)
	repo.Commit(newer.With(gittest.Files{"packages/core/session/src/index.ts": "export const SESSION_FORMAT_VERSION = 2\n"}))
	return repo
}

const tools = `export class ToolRuntime { register(name: string): void {} }
export function defineTool(name: string) { return name }
declare module '@deepseek-ai/cordis' { interface Context { tools: ToolRuntime } }
`

func release(version string) gittest.Files {
	files := gittest.Files{
		"package.json": fmt.Sprintf(`{"name": "@deepseek-ai/dsh-root", "version": %q, "private": true,
			"engines": {"node": ">=22"}, "packageManager": "pnpm@11.7.0"}`, version),
		"pnpm-workspace.yaml": "packages:\n  - vendor/*\n  - packages/*/*\n",
		".gitignore":          ".env\n",
		"docs/guide.md":       "Guide to " + version + "\n",
	}
	const peers = `"peerDependencies": {"@deepseek-ai/cordis": "workspace:^", "@deepseek-ai/dsh-session": "workspace:^"},`
	for _, p := range []gittest.Files{
		harnessPackage("vendor/cordis", "cordis", "4.0.1", ""),
		harnessPackage("vendor/include", "cordis-plugin-include", "1.0.6", `"dependencies": {"js-yaml": "^4.1.0"},`),
		harnessPackage("vendor/loader", "cordis-plugin-loader", "1.0.2", ""),
		harnessPackage("packages/llm/llm", "dsh-llm", version, ""),
		harnessPackage("packages/core/system-prompt", "dsh-system-prompt", version, ""),
		harnessPackage("packages/core/tools", "dsh-tools", version, peers),
		harnessPackage("packages/core/session", "dsh-session", version, ""),
		harnessPackage("packages/storage/storage-sqlite", "dsh-storage-sqlite", version, ""),
		harnessPackage("packages/experimental/team", "dsh-experimental-team", version, `"private": true,`),
	} {
		files = files.With(p)
	}
	return files.With(gittest.Files{
		"vendor/cordis/src/index.ts":         "export interface Events {}\nexport interface Context {}\nexport class Context {}\n",
		"packages/core/tools/src/index.ts":   tools,
		"packages/core/session/src/index.ts": "export const SESSION_FORMAT_VERSION = 0\n",
	})
}

func harnessPackage(folder, name, version, more string) gittest.Files {
	return gittest.Files{
		folder + "/package.json": fmt.Sprintf(`{"name": "@deepseek-ai/%s", "version": %q, %s
			"exports": {".": {"types": "./lib/types/index.d.ts", "default": "./lib/index.js"}}}`, name, version, more),
		folder + "/src/index.ts": fmt.Sprintf("export const %s = true\n", strings.ReplaceAll(name, "-", "_")),
	}
}
