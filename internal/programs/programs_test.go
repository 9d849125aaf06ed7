package programs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/internal/programs"
)

// install writes a script called name in a folder, and returns its path.
func install(t *testing.T, folder, name, body string) string {
	if runtime.GOOS == "windows" {
		name += ".cmd"
	}
	require.NoError(t, os.MkdirAll(folder, 0o777))
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o777))
	return path
}

func setPath(t *testing.T, entries ...string) {
	t.Setenv("PATH", strings.Join(entries, string(filepath.ListSeparator)))
}

func TestTheProjectsProgramsArePassedOver(t *testing.T) {
	top, elsewhere := t.TempDir(), t.TempDir()
	root := filepath.Join(top, "repository", "packages", "plugin")
	require.NoError(t, os.MkdirAll(filepath.Join(top, "repository", ".git"), 0o777))
	entries := []string{".", "", "bin"}
	for _, folder := range []string{".", "bin", "node_modules/.bin", "../../tools", "../../../node_modules/.bin"} {
		entries = append(entries, filepath.Dir(install(t, filepath.Join(root, folder), "tool", "")))
	}
	outside := install(t, filepath.Join(top, "repository-tools"), "tool", "")
	if runtime.GOOS == "windows" {
		entries = append(entries, strings.ToUpper(root), `\`+root[len(`C:\`):])
	} else {
		require.NoError(t, os.Symlink(filepath.Join(root, "bin"), filepath.Join(elsewhere, "bin")))
		require.NoError(t, os.Symlink(filepath.Join(root, "bin", "tool"), filepath.Join(elsewhere, "tool")))
		require.NoError(t, os.Symlink(filepath.Dir(outside), filepath.Join(root, "link")))
		entries = append(entries, elsewhere, filepath.Join(elsewhere, "bin"), filepath.Join(root, "link"))
	}
	t.Chdir(root)
	programs.Distrust(root)
	for _, entry := range entries {
		setPath(t, entry, filepath.Dir(outside))
		found, err := programs.Outside(t.TempDir()).Find("tool")
		require.NoError(t, err, entry)
		assert.Equal(t, outside, found, entry)

		setPath(t, entry, t.TempDir())
		err = programs.Outside(root).Command(t.Context(), root, "tool").Run()
		assert.ErrorIs(t, err, exec.ErrNotFound, entry)
		assert.ErrorContains(t, err, "the project could have put there", entry)
	}
}

func TestAProgramDoesNotFindThemEither(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	root := t.TempDir()
	install(t, root, "helper", "echo project")
	tool := install(t, t.TempDir(), "tool", "helper || echo none")
	programs.Distrust(root)
	for want, entries := range map[string][]string{
		"user\n": {root, ".", filepath.Dir(install(t, t.TempDir(), "helper", "echo user"))},
		"none\n": {root},
	} {
		setPath(t, entries...)
		out, err := programs.Outside(root).Command(t.Context(), root, tool).Output()
		require.NoError(t, err)
		assert.Equal(t, want, string(out))
	}
}

func TestAHomeFolderInGitKeepsItsPrograms(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	root := filepath.Join(home, "plugin")
	require.NoError(t, os.Mkdir(filepath.Join(home, ".git"), 0o777))
	users := install(t, filepath.Join(home, "bin"), "tool", "")
	setPath(t, filepath.Dir(install(t, root, "tool", "")), filepath.Dir(users))
	programs.Distrust(root)
	found, err := programs.Outside(root).Find("tool")
	require.NoError(t, err)
	assert.Equal(t, users, found)
}
