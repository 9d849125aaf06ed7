package sessionlog_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/sessionlog"
)

func TestListFindsSessionsOfEveryFormat(t *testing.T) {
	root := session(t,
		"--a--/one/session.jsonl", "", "--a--/one/session.v2.jsonl", "",
		"--a--/two/session.v12.jsonl.zstd", "", "_no-cwd/three/session.jsonl.zstd", "",
		"--a--/unpublished/session.jsonl.zstd.0a1b.tmp", "", "--a--/other/session.v0.jsonl", "", "--a--/other/session.v02.jsonl", "")
	folders, err := sessionlog.List(root)
	require.NoError(t, err)
	one := filepath.Join(root, "--a--", "one")
	assert.Equal(t, []string{one, filepath.Join(root, "--a--", "two"), filepath.Join(root, "_no-cwd", "three")}, folders)

	folders, err = sessionlog.List(one)
	require.NoError(t, err)
	assert.Equal(t, []string{one}, folders)

	_, err = sessionlog.List(filepath.Join(root, "mistyped"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestOnlyTheHighestFormatIsRead(t *testing.T) {
	folder := session(t,
		"session.jsonl.zstd", frames(header(0, ""), line(0, "old")),
		"session.v2.jsonl.zstd", frames(header(2, ""), line(0, "current")),
		"session.v3.jsonl.zstd.0a1b.tmp", "")
	records, _, err := readAll(folder, 2)
	require.NoError(t, err)
	require.Len(t, records, 1)
	assert.Equal(t, "current", records[0].Type)

	path := filepath.Join(folder, "session.v2.jsonl.zstd")
	_, _, err = readAll(folder, 0)
	assert.Equal(t, &sessionlog.FormatError{Path: path, Stored: 2, Contract: 0, Opening: contracts.Refused}, err)
	assert.ErrorContains(t, err, "format 2 is newer than the contract's format 0")
	_, _, err = readAll(folder, 3)
	assert.Equal(t, &sessionlog.FormatError{Path: path, Stored: 2, Contract: 3, Opening: contracts.Migrates}, err)
	assert.ErrorContains(t, err, "format 2 is older than the contract's format 3")

	write(t, path, "")
	_, _, err = readAll(folder, 2)
	assert.ErrorAs(t, err, new(*sessionlog.CorruptError), "a damaged log does not give way to an older one")

	write(t, filepath.Join(folder, "session.v10.jsonl"), "")
	_, _, err = readAll(folder, 2)
	assert.ErrorContains(t, err, "format 10 is newer")
}

func TestOpenAnyFormatReadsALogAsItIsStored(t *testing.T) {
	for format, name := range []string{"session.jsonl", "session.v1.jsonl", "session.v2.jsonl", "session.v3.jsonl", "session.v4.jsonl"} {
		folder := session(t, name, header(format, "")+line(0, "a"))
		log, err := sessionlog.OpenAnyFormat(folder)
		require.NoError(t, err)
		records, err := collect(log.Records())
		require.NoError(t, err)
		assert.Len(t, records, 1)
		assert.Equal(t, format, log.Header.Version)

		write(t, filepath.Join(folder, "session.v5.jsonl"), header(5, ""))
		_, err = collect(log.Appended())
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		require.NoError(t, log.Close())
	}

	folder := session(t, "session.jsonl", header(0, ""))
	log, err := sessionlog.OpenAnyFormat(folder)
	require.NoError(t, err)
	write(t, filepath.Join(folder, "session.v4.jsonl"), header(3, ""))
	_, err = collect(log.Appended())
	assert.ErrorIs(t, err, sessionlog.ErrReplaced, "the Session was migrated")
	require.NoError(t, log.Close())
	_, err = sessionlog.OpenAnyFormat(folder)
	assert.ErrorContains(t, err, "the header says format 3, and the file's name 4")
}

func TestALowerLogThatIsNewerIsASplit(t *testing.T) {
	folder := session(t, "session.jsonl", header(0, ""), "session.v4.jsonl", header(4, ""), "notes.txt", "")
	lower := filepath.Join(folder, "session.jsonl")
	assert.Empty(t, open(t, folder, 4).Split)

	require.NoError(t, os.Chtimes(lower, time.Time{}, time.Now().Add(time.Hour)))
	assert.Equal(t, lower, open(t, folder, 4).Split)
	_, _, err := readAll(folder, 0)
	assert.ErrorContains(t, err, "split in two, as "+lower+" was written to later")
}

func TestTheHeaderDecidesTheFormatToo(t *testing.T) {
	_, _, err := readAll(session(t, "session.jsonl", `{"version":1,"id":{"a new":"shape"}}`+"\n"), 0)
	var format *sessionlog.FormatError
	require.ErrorAs(t, err, &format)
	assert.True(t, format.Newer())
}

func TestOpenRefusesWhatItCannotBeSureOf(t *testing.T) {
	_, _, err := readAll(t.TempDir(), 0)
	assert.ErrorIs(t, err, fs.ErrNotExist)

	_, _, err = readAll(session(t, "session.jsonl", header(0, ""), "session.jsonl.zstd", frames(header(0, ""))), 0)
	assert.ErrorContains(t, err, "both session.jsonl and session.jsonl.zstd")

	_, _, err = readAll(session(t, "session.jsonl/file", ""), 0)
	assert.ErrorContains(t, err, "not a regular file")

	_, _, err = readAll(session(t, "session.v5.jsonl", header(5, "")), 5)
	assert.ErrorIs(t, err, errors.ErrUnsupported)

	_, err = sessionlog.Open(session(t, "session.jsonl", header(0, "")), &contracts.Contract{})
	assert.ErrorContains(t, err, "does not say which Session format")
}

func TestALogLeftBehindByTheDatabaseIsRefused(t *testing.T) {
	root := session(t, "--a--/s/session.v4.jsonl", header(4, ""))
	folder := filepath.Join(root, "--a--", "s")
	log := open(t, folder, 4)

	write(t, filepath.Join(root, ".segments", "sessions.sqlite"), "")
	folders, err := sessionlog.List(root)
	assert.ErrorIs(t, err, sessionlog.ErrInDatabase)
	assert.Equal(t, []string{folder}, folders)
	_, _, err = readAll(folder, 4)
	require.NoError(t, err, "this Session has not moved yet")

	const sha256OfID = "043a718774c572bd8a25adbeb1bfcd5c0256ae11cecf9f9c3f925d0e52beaf89"
	write(t, filepath.Join(root, ".segments", sha256OfID+".json"), `{"id":"s"}`)
	_, err = collect(log.Appended())
	assert.ErrorIs(t, err, sessionlog.ErrInDatabase)
	t.Chdir(folder)
	_, err = sessionlog.Open(".", contract(4))
	assert.ErrorIs(t, err, sessionlog.ErrInDatabase)
}

func TestAnOpenLogNoticesThatItIsNoLongerCurrent(t *testing.T) {
	folder := session(t, "session.jsonl", header(0, "")+line(0, "a"))
	log := open(t, folder, 0)
	_, err := collect(log.Records())
	require.NoError(t, err)

	require.NoError(t, os.Truncate(log.Path, int64(len(header(0, "")))))
	_, err = collect(log.Appended())
	assert.ErrorIs(t, err, sessionlog.ErrReplaced)

	require.NoError(t, os.Truncate(log.Path, 0))
	_, err = collect(log.Records())
	assert.Error(t, err, "an emptied file is not an empty Session")

	write(t, filepath.Join(folder, "session.v2.jsonl"), header(2, ""))
	_, err = collect(log.Appended())
	assert.ErrorAs(t, err, new(*sessionlog.FormatError))
}
