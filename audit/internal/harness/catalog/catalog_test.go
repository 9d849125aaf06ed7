package catalog_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/dshlock/dshlock/audit/internal/harness/catalog"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/git/gittest"
	"github.com/dshlock/dshlock/lock/files/cache"
)

const productSkill = "packages/preset/agent-presets/presets/base/skills/writing/"

var origin = catalog.Origin{Repository: "https://example.com/harness.git", Tag: "dsh-v1.0.0"}

func fixture(t testing.TB) gittest.Files {
	archive, err := os.ReadFile("testdata/harness.txtar")
	require.NoError(t, err)
	return gittest.Txtar(string(archive))
}

func scan(t testing.TB, files gittest.Files) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Scan(t.Context(), gittest.Commit(t, files), origin)
	require.NoError(t, err)
	return c
}

// hash1 is the file-list digest, as another implementation computes it.
func hash1(t *testing.T, files map[string]string) string {
	sum, err := dirhash.Hash1(slices.Collect(maps.Keys(files)), func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(files[name])), nil
	})
	require.NoError(t, err)
	raw, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(sum, "h1:"))
	require.NoError(t, err)
	return hex.EncodeToString(raw)
}

func TestPackages(t *testing.T) {
	c := scan(t, fixture(t))
	var rows []string
	for _, p := range c.Packages {
		rows = append(rows, fmt.Sprint(strings.TrimPrefix(p.Name, "@deepseek-ai/"), " ", p.Family, " ", p.Private))
	}
	assert.Equal(t, []string{
		"cordis vendor false", "cordis-plugin-include vendor false", "cordis-plugin-loader vendor false", "dsh dsh false", "dsh-brand dsh false",
		"dsh-experimental-team experimental true", "dsh-llm dsh false", "dsh-system-prompt dsh false", "dsh-tools dsh false",
		"a_site workspace true", "Landlock native false",
	}, rows)
	assert.Equal(t, `{"dependencies":{"yaml":"^2.1.0"},"dsh":{"9":{},"10":[],"b":1,"B":"<&>"},"main":null,"name":"@deepseek-ai/dsh-tools",`+
		`"optionalDependencies":{},"peerDependencies":{},"version":"1.0.0"}`, strings.Join(strings.Fields(string(c.Packages[8].Manifest)), ""))

	counts := c.Summary
	counts.PackageGraphDigest, counts.SkillsDigest = "", ""
	assert.Equal(t, catalog.Summary{PackageCount: 11, ReleasePackageCount: 8, PrivatePackageCount: 2, ExperimentalPackageCount: 1, SkillCount: 4, ProductSkillCount: 1}, counts)
	assert.Equal(t, catalog.Toolchain{PackageManager: "pnpm@11.0.0", Dependencies: map[string]string{"typescript": "^6.0.0"}}, c.Toolchain)
	assert.Equal(t, hash1(t, map[string]string{"docs/a.md": "One.\n", "docs/a/b.md": "Two.\n"}), c.Upstream.DocsDigest)

	tool := c.Capabilities.Tool
	assert.ElementsMatch(t, append(tool.PublicationRoots, "@deepseek-ai/dsh-brand"), tool.PublicationClosure)
	assert.Equal(t, []catalog.Requirement{{Name: "yaml", Ranges: []string{"^2.0.0", "^2.1.0"}}}, tool.ExternalRequirements)
	assert.Empty(t, tool.MissingRoots())
	assert.Equal(t, []string{"@deepseek-ai/dsh-llm"}, scan(t, fixture(t).Without("packages/llm", "packages/preset", "docs")).Capabilities.Tool.MissingRoots())
}

func TestSkills(t *testing.T) {
	files := fixture(t)
	commit := gittest.Commit(t, files)
	c, err := catalog.Scan(t.Context(), commit, origin)
	require.NoError(t, err)
	var rows []string
	for _, skill := range c.Skills {
		rows = append(rows, fmt.Sprint(skill.Name, " ", skill.Role, " ", skill.FileCount))
	}
	assert.Equal(t, []string{"inner maintainer 1", `"Review" maintainer 2`, "examples fixture 1", "write-plugins product 3"}, rows)

	skill, copied := catalog.ProductSkills(c.Skills)[0], map[string]string{}
	for _, file := range skill.Files {
		data, err := skill.ReadFile(commit, file.Path)
		require.NoError(t, err)
		copied[file.Path] = string(data)
	}
	assert.Equal(t, map[string]string{"SKILL.md": files[productSkill+"SKILL.md"], "guide.md": "One.\n", "notes/é.md": "Note.\n"}, copied)
	assert.Equal(t, hash1(t, copied), skill.Digest)

	crlf := files.With(gittest.Files{productSkill + "SKILL.md": "---\r\nname: write-plugins\r\n---\r\n"})
	assert.Equal(t, "write-plugins", catalog.ProductSkills(scan(t, crlf).Skills)[0].Name)
}

func TestManifestsAreReadAsText(t *testing.T) {
	files := fixture(t)
	const path = "packages/core/tools/package.json"
	windows := files.With(gittest.Files{path: "\ufeff" + strings.ReplaceAll(files[path], "\n", "\r\n")})
	assert.Equal(t, scan(t, files).Packages, scan(t, windows).Packages)
}

func TestAManifestMayNestToTheLimit(t *testing.T) {
	nested := strings.Repeat("[", jsondoc.MaxDepth-1) + strings.Repeat("]", jsondoc.MaxDepth-1)
	c := scan(t, fixture(t).With(gittest.Files{"website/package.json": `{"name": "a", "version": "1", "dsh": ` + nested + "}"}))
	assert.Contains(t, strings.Join(strings.Fields(string(c.Stored())), ""), nested)
}

func TestBadCommits(t *testing.T) {
	for cause, change := range map[string]gittest.Files{
		`apps/twin/package.json:2: the package name "@deepseek-ai/dsh" is also that of apps/cli`: {"apps/twin/package.json": "{\"version\": \"1\",\n\"name\": \"@deepseek-ai/dsh\"}"},
		`apps/cli/package.json:1: "version" must be a string`:                                    {"apps/cli/package.json": `{"name": "a", "version": 1}`},
		"apps/cli/package.json:2: not valid JSON":                                                {"apps/cli/package.json": "{\n,"},
		`package.json:1: "version" must be a string`:                                             {"package.json": "[]"},
		"SKILL.md:2: a product skill's name must match":                                          {productSkill + "SKILL.md": "---\nname: ../up\n"},
		"the symbolic link leads to no file of the commit":                                       {productSkill + "guide.md@": "/etc/hostname"},
	} {
		_, err := catalog.Scan(t.Context(), gittest.Commit(t, fixture(t).With(change)), origin)
		assert.ErrorContains(t, err, cause)
	}
	_, err := catalog.Version(gittest.Commit(t, gittest.Files{"go.mod": ""}))
	assert.ErrorContains(t, err, "is not of the Harness")
}

func TestAMissingObjectFailsTheScan(t *testing.T) {
	r := gittest.New(t)
	r.Commit(fixture(t))
	for _, path := range []string{"docs", "docs/a/b.md", "website/package.json", "packages/core", "examples/SKILL.md", productSkill + "notes/é.md"} {
		id := r.Git("rev-parse", "HEAD:"+path)
		file := filepath.Join(r.Dir, ".git", "objects", id[:2], id[2:])
		require.NoError(t, os.Rename(file, file+".away"))
		_, err := catalog.Scan(t.Context(), r.At("HEAD"), origin)
		var missing *git.MissingError
		require.ErrorAs(t, err, &missing, path)
		assert.Equal(t, path, missing.Path)
		require.NoError(t, os.Rename(file+".away", file))
	}
}

func TestUntaggedCommit(t *testing.T) {
	r := gittest.New(t)
	r.Commit(fixture(t), "dsh-v1.0.0")
	r.Commit(fixture(t))
	for ref, want := range map[string]string{"HEAD": "", "HEAD^": "dsh-v1.0.0"} {
		tag, err := catalog.ReleaseTag(r.At(ref))
		require.NoError(t, err)
		assert.Equal(t, want, tag)
	}
	c, err := catalog.Scan(t.Context(), r.At("HEAD"), catalog.Origin{Repository: "https://token@example.com/a"})
	require.NoError(t, err)
	assert.NotContains(t, string(c.Stored()), `"tag"`)
	assert.Equal(t, "https://example.com/a", c.Upstream.Repository)
}

func TestOutlineIsTheSameFromEverywhere(t *testing.T) {
	commit, store := gittest.Commit(t, fixture(t)), cache.At(t.TempDir())
	for _, origin := range []catalog.Origin{origin, {Repository: origin.Repository}, {Tag: origin.Tag}} {
		c, err := catalog.Scan(t.Context(), commit, origin)
		require.NoError(t, err)
		want, err := catalog.ParseOutline("catalog.json", c.Stored())
		require.NoError(t, err)
		assert.Equal(t, jsondoc.Digest(c.Stored()), want.CatalogDigest)
		var peers []string
		for _, p := range want.Packages {
			if _, isPeer := want.Peers[p.Name]; isPeer {
				peers = append(peers, p.Path)
			}
		}
		assert.Equal(t, []string{"vendor/cordis", "packages/llm/llm"}, peers)
		for range 2 {
			got, err := catalog.ScanOutline(t.Context(), store, commit, origin)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"packages\": {}}":           `catalog.json:2: not a catalog: the value at "/packages" has the wrong type`,
		"{\n\n<<<<<<< ours\n":            "catalog.json:3: merge-conflict marker",
		"{\"skills\": [],\n\"skills\":1": `catalog.json:2: duplicate key "skills"`,
		`{"schemaVersion": 2}`:           "catalog.json:1: not a catalog of schemaVersion 1",
		`{"schemaVersion": 1}`:           "catalog.json:1: the catalog has no upstream.commit",
		"":                               "catalog.json:1: ",
	} {
		_, err := catalog.Parse("catalog.json", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(scan(f, fixture(f)).Stored())
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := catalog.Parse("catalog.json", text)
		if err != nil {
			require.ErrorContains(t, err, "catalog.json:")
			return
		}
		_, err = catalog.ParseOutline("catalog.json", c.Stored())
		require.NoError(t, err)
	})
}

func TestCompare(t *testing.T) {
	before := fixture(t)
	after := before.Without("website", "examples")
	for path, text := range after {
		if strings.HasPrefix(path, "packages/") {
			after[path] = strings.ReplaceAll(text, `1.0.0"`, `1.1.0"`)
		}
	}
	after["package.json"] = strings.ReplaceAll(before["package.json"], "pnpm@11", "pnpm@12")
	after["packages/core/new/package.json"] = `{"name": "new", "version": "1.1.0"}`
	after["vendor/cordis/package.json"] = `{"name": "@deepseek-ai/cordis", "version": "4.0.0", "type": "module", "dependencies": {"new": "*", "yaml": "^3.0.0"}}`
	after["apps/main/package.json"] = before["apps/cli/package.json"]
	after[".agents/skills/review/more.md"] = ""
	r := gittest.New(t)
	from, to := r.At(r.Commit(before)), r.At(r.Commit(after.Without("apps/cli")))

	store := cache.At(t.TempDir())
	for range 2 {
		changes, err := catalog.Compare(t.Context(), store, from, to)
		require.NoError(t, err)
		assert.Equal(t, &report.CatalogChanges{
			Packages: report.Delta{Added: []string{"new"}, Removed: []string{"a_site"}, Changed: []string{"@deepseek-ai/cordis", "@deepseek-ai/dsh"}},
			Bumped: []string{
				"@deepseek-ai/dsh-brand", "@deepseek-ai/dsh-experimental-team", "@deepseek-ai/dsh-llm", "@deepseek-ai/dsh-system-prompt", "@deepseek-ai/dsh-tools",
			},
			Fields:           map[string][]string{"@deepseek-ai/cordis": {"dependencies", "type"}, "@deepseek-ai/dsh": {"path"}},
			ToolClosure:      report.Delta{Added: []string{"new"}},
			ToolRequirements: []report.Setting{{Name: "yaml", From: "^2.0.0, ^2.1.0", To: "^2.0.0, ^2.1.0, ^3.0.0"}},
			Toolchain:        []report.Setting{{Name: "packageManager", From: "pnpm@11.0.0", To: "pnpm@12.0.0"}},
			Skills:           report.Delta{Removed: []string{"examples/SKILL.md"}, Changed: []string{".agents/skills/review/SKILL.md"}},
		}, changes)
	}
}

func ExampleFileListDigest() {
	digest, _ := catalog.FileListDigest(map[string]string{"docs/a.md": jsondoc.Digest([]byte("One.\n"))})
	fmt.Println(digest)
	// Output: 46b727974bd1958717980de85c44171f10e218dc4e869b9fb025c0f801e73216
}
