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

// currentLog returns the path of the Session's current log, if the contract allows it to be read.
func currentLog(folder string, contract *contracts.Contract) (string, error) {
	format, known := contract.SessionFormat()
	if !known {
		return "", fmt.Errorf("%s: the contract does not say which Session format commit %s writes", folder, contract.Commit)
	}
	if format > lastFormat {
		return "", fmt.Errorf("%s: %w: the contract's Session format is %d, and this module reads up to %d; upgrade github.com/dshlock/dshlock",
			folder, errors.ErrUnsupported, format, lastFormat)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	stored, names := highestLogs(entries)
	if len(names) == 0 {
		return "", fmt.Errorf("%s: no Session log in this folder: %w", folder, fs.ErrNotExist)
	}
	path := filepath.Join(folder, names[0])
	if stored != format {
		return "", newFormatError(path, stored, contract)
	}
	if len(names) > 1 {
		return "", fmt.Errorf("%s: both %s and %s are there, and either could be the current log; move the copy away", folder, names[0], names[1])
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s: not a regular file", path)
	}
	return path, err
}
