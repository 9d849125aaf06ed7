// Package txn changes several files of a project as one.
//
// A change is staged in the folder .dshlock-pending, which git ignores.
// Renaming its plan into place commits it; the staged files are then renamed
// over their targets, and the folder is removed. A process that dies before
// the commit has changed nothing. After the commit, [Recover] finishes the job.
package txn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/dshlock/dshlock/lock/files/confined"
	"github.com/dshlock/dshlock/lock/files/jsondoc"
)

const (
	// Folder holds a change that is under way.
	Folder   = ".dshlock-pending"
	planFile = Folder + "/plan.json"
)

// beforeWrite runs before each step that changes the disk. Tests fail there.
var beforeWrite = func() error { return nil }

// Files maps the names of files to their new content. Nil deletes the file.
type Files map[string][]byte

// A Change is what becomes of one file. A nil side is a file that is not there.
type Change struct {
	Name     string
	Old, New []byte
}

// Changes returns, by name, those of files that differ from what is in dir.
func Changes(dir *confined.Dir, files Files) ([]Change, error) {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(files)) {
		old, err := readTarget(dir, name)
		if err != nil {
			return nil, err
		}
		if (old == nil) != (files[name] == nil) || !bytes.Equal(old, files[name]) {
			changes = append(changes, Change{name, old, files[name]})
		}
	}
	return changes, nil
}

// Update waits until no other process changes dir, calls edit, and makes all
// the changes that it returns, or none. What edit reads stays current.
func Update(ctx context.Context, dir *confined.Dir, edit func() (Files, error)) ([]Change, error) {
	release, err := acquire(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := finish(dir); err != nil {
		return nil, err
	}
	files, err := edit()
	if err != nil {
		return nil, err
	}
	changes, err := Changes(dir, files)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if err := stage(ctx, dir, changes); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return changes, finish(dir)
}

// Recover waits for a change that is under way. One that was interrupted it
// finishes if it was committed, and otherwise drops.
func Recover(ctx context.Context, dir *confined.Dir) error {
	if !dir.Exists(Folder) {
		return nil
	}
	_, err := Update(ctx, dir, func() (Files, error) { return nil, nil })
	if !pending(dir) {
		return ctx.Err() // the files are whole, even if this process may not tidy up
	}
	return err
}

// pending reports whether dir has a change that is committed and not finished.
func pending(dir *confined.Dir) bool { return dir.Exists(planFile) }

func stagedName(i int) string { return path.Join(Folder, strconv.Itoa(i)) }

func stage(ctx context.Context, dir *confined.Dir, changes []Change) error {
	var plan []step
	for i, change := range changes {
		plan = append(plan, step{change.Name, digest(change.Old), digest(change.New)})
		if change.New == nil {
			continue
		}
		if err := write(dir, stagedName(i), change.New); err != nil {
			return err
		}
		if info, err := dir.Root.Stat(change.Name); err == nil {
			if err := dir.Root.Chmod(stagedName(i), info.Mode().Perm()); err != nil {
				return err
			}
		}
	}
	if err := write(dir, planFile+".new", jsondoc.Stored(plan)); err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), beforeWrite()); err != nil {
		return err
	}
	return rename(dir, planFile+".new", planFile)
}

func write(dir *confined.Dir, name string, data []byte) error {
	if err := beforeWrite(); err != nil {
		return err
	}
	// What an earlier process left is removed, not written through: it may be a link.
	if err := dir.Root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := dir.Root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
