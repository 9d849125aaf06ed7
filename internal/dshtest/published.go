package dshtest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/git/gittest"
)

// Published lays the packages of [Version] out as the Harness's repository does, with each declaration
// file where its source would be. With code, a module's bundle goes before its declarations, for the values.
func Published(t testing.TB, code bool) gittest.Files {
	directory, class := regexp.MustCompile(`"directory": "(.*)"`), regexp.MustCompile(`(?m)^var (\w+) = class( \w+)??( extends| \{)`)
	list, asSource := regexp.MustCompile(`export declare const \w+: readonly string\[\];`), strings.NewReplacer("lib/types/", "src/", ".d.ts", ".ts")
	installed := gittest.Folder(t, filepath.Dir(Package(t, "@deepseek-ai/dsh")))
	files := gittest.Files{"package.json": `{"version": "` + Version + `"}`}
	for name, text := range installed {
		pkg, inside, _ := strings.Cut(name, "/")
		if module, declares := strings.CutSuffix(inside, ".d.ts"); declares && code {
			// Classes become declarations again, and no list without its items may hide the bundle's.
			bundle := installed[pkg+"/"+strings.Replace(module, "lib/types/", "lib/", 1)+".js"]
			text = class.ReplaceAllString(bundle, "class $1$3") + "\n" + list.ReplaceAllString(text, "")
		}
		if inside == "package.json" || strings.HasSuffix(name, ".yml") || strings.HasPrefix(inside, "lib/") && strings.HasSuffix(name, ".d.ts") {
			files[directory.FindStringSubmatch(installed[pkg+"/package.json"])[1]+"/"+asSource.Replace(inside)] = text
		}
	}
	return files
}

// Repository returns the path of a repository with [Tag]: the clone of [gittest.Harness], or else one commit of
// [Published] code, which has no history, decorators or browser shell. That is kept in the user's cache folder.
func Repository(t testing.TB) string {
	if os.Getenv("DSHLOCK_TEST_HARNESS") != "" {
		return gittest.Harness(t)
	}
	files := Published(t, true)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "dshlock-tests", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, files))))
	if _, err := os.Stat(dir); err != nil {
		repo, part := gittest.New(t), fmt.Sprint(dir, ".", os.Getpid())
		repo.Commit(files, Tag)
		repo.Git("clone", "--quiet", "--bare", ".", part)
		if os.Rename(part, dir) != nil { // Another process was first.
			require.NoError(t, os.RemoveAll(part))
		}
	}
	return dir
}
