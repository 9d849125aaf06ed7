package sessionlog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/dshlock/dshlock/contracts"
)

// logName matches the names that the Harness reads. Format 0 has no number in its name.
var logName = regexp.MustCompile(`^session(?:\.v([1-9][0-9]*))?\.jsonl(?:\.zstd)?$`)

// databaseFolder is where later Harnesses keep their SQLite database, directly under the root.
// For each Session in it there is a file SHA256(id).json.
const databaseFolder = ".segments"

// List returns the folders of the Sessions at or under root, in order of name.
// The Harness's root is $DSH_HOME/sessions.
//
// List opens no log, so it includes Sessions that [Open] will refuse. It follows
// no symbolic link to a folder below root. An error means that Sessions may be
// missing from the list, and comes with those that were found.
func List(root string) ([]string, error) {
	entries, err := os.ReadDir(root)
	var folders []string
	if _, names := highestLogs(entries); len(names) > 0 {
		folders = append(folders, root)
	}
	for _, entry := range entries {
		path := filepath.Join(root, entry.Name())
		if entry.Name() == databaseFolder {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, ErrInDatabase))
		} else if entry.IsDir() {
			below, failure := List(path)
			folders = append(folders, below...)
			if failure != nil && !os.IsNotExist(failure) { // A Session may be deleted meanwhile.
				err = errors.Join(err, failure)
			}
		}
	}
	return folders, err
}

// checkNotInDatabase returns an error if the Session whose log is at path goes on in the database.
func checkNotInDatabase(path, id string) error {
	root := filepath.Join(path, "..", "..", "..") // ROOT/PROJECT/SESSION/LOG
	if _, err := os.Stat(filepath.Join(root, databaseFolder, fmt.Sprintf("%x.json", sha256.Sum256([]byte(id))))); err == nil {
		return fmt.Errorf("%s: %w", path, ErrInDatabase)
	}
	return nil
}

// highestLogs returns the highest format among a folder's logs, and the names of the logs in that format.
func highestLogs(entries []fs.DirEntry) (highest int, names []string) {
	for _, entry := range entries {
		match := logName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		format, _ := strconv.Atoi(match[1]) // No number gives 0, and one out of range the largest int.
		if format > highest {
			highest, names = format, nil
		}
		if format == highest {
			names = append(names, entry.Name())
		}
	}
	return highest, names
}

// currentLog returns the path and the format of the Session's current log, if the contract allows it to
// be read. The nil contract allows every format.
func currentLog(folder string, contract *contracts.Contract) (path string, stored int, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", 0, err
	}
	stored, names := highestLogs(entries)
	if len(names) == 0 {
		return "", 0, fmt.Errorf("%s: no Session log in this folder: %w", folder, fs.ErrNotExist)
	}
	path = filepath.Join(folder, names[0])
	if err := checkFormat(path, stored, contract); err != nil {
		return "", 0, err
	}
	if len(names) > 1 {
		return "", 0, fmt.Errorf("%s: both %s and %s are there, and either could be the current log; move the copy away", folder, names[0], names[1])
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s: not a regular file", path)
	}
	return path, stored, err
}

// checkFormat returns an error unless the contract, which may be nil, allows a log's format.
func checkFormat(path string, stored int, contract *contracts.Contract) error {
	if contract == nil && stored > lastFormat {
		return unsupported(path, "its", stored)
	} else if contract == nil {
		return nil
	}
	if format, _ := contract.SessionFormat(); stored != format {
		return &FormatError{Path: path, Stored: stored, Contract: format, Opening: contract.OpenSession(stored), Split: splitFrom(path)}
	}
	return nil
}

// splitFrom returns the path of the newest log in the folder of the current one, unless it is that one.
func splitFrom(current string) (split string) {
	newest, err := os.Stat(current)
	entries, _ := os.ReadDir(filepath.Dir(current)) // A file that is not listed shows no split.
	for _, entry := range entries {
		if err == nil && logName.MatchString(entry.Name()) && entry.Name() != filepath.Base(current) {
			if info, err := entry.Info(); err == nil && info.ModTime().After(newest.ModTime()) {
				newest, split = info, filepath.Join(filepath.Dir(current), entry.Name())
			}
		}
	}
	return split
}
