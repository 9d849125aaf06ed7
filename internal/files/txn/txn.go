// Package txn changes several files of a project as one.
//
// A change is staged in the folder .dshlock-pending, which git ignores.
// Renaming its plan into place commits it; the staged files are then renamed
// over their targets, and the folder is removed. A process that dies before
// the commit has changed nothing. After the commit, [Recover] finishes the job.
//
// A folder that was not staged in this very place is refused and left as it is.
// Otherwise a pull request could bring one, and swap code before it is checked.
package txn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// Folder holds a change that is under way.
const Folder = ".dshlock-pending"

// planName is the file of the staging folder that lists the steps.
const planName = "plan.json"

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
	staging, release, err := acquire(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := finish(dir, staging); err != nil {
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
	if err := stage(ctx, dir, staging, changes); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return changes, finish(dir, staging)
}

// Recover waits for a change that is under way. One that was interrupted it
// finishes if it was committed, and otherwise drops.
func Recover(ctx context.Context, dir *confined.Dir) error {
	if !dir.Exists(Folder) {
		return nil
	}
	_, err := Update(ctx, dir, func() (Files, error) { return nil, nil })
	if err == nil || ctx.Err() != nil || errors.Is(err, errForeign) || pending(dir, stagingFolder(dir)) {
		return cmp.Or(ctx.Err(), err)
	}
	return refuseForeign(dir) // the files are whole, even if this process may not tidy up
}

// CanReplace reports whether a file is meant to be written, and would keep its owner if it were.
func CanReplace(dir *confined.Dir, name string) bool {
	info, err := dir.Root.Stat(name)
	return err == nil && info.Mode()&0o200 != 0 && canKeepOwner(info)
}

// pending reports whether a staging folder has a change that is committed and not finished.
func pending(dir *confined.Dir, staging string) bool {
	return staging != "" && dir.Exists(path.Join(staging, planName))
}

func stagedName(staging string, i int) string { return path.Join(staging, strconv.Itoa(i)) }

func stage(ctx context.Context, dir *confined.Dir, staging string, changes []Change) error {
	if err := dir.Root.MkdirAll(staging, 0o777); err != nil {
		return err
	}
	syncFolder(dir, Folder)
	var plan []step
	for i, change := range changes {
		plan = append(plan, step{change.Name, digest(change.Old), digest(change.New)})
		if change.New == nil {
			continue
		}
		if err := write(dir, stagedName(staging, i), change.New); err != nil {
			return err
		}
		if info, err := dir.Root.Stat(change.Name); err == nil {
			keepOwner(dir, stagedName(staging, i), info)
			if err := dir.Root.Chmod(stagedName(staging, i), info.Mode().Perm()); err != nil {
				return err
			}
		}
	}
	planFile := path.Join(staging, planName)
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

// A step of the plan names a file, and its digest before and after. The digest
// of a file that is not there is "".
type step struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func digest(data []byte) string {
	if data == nil {
		return ""
	}
	return jsondoc.Digest(data)
}

// readTarget returns the content of a file that is to be replaced, or nil if
// there is none. It refuses a name that a write must not go to.
func readTarget(dir *confined.Dir, name string) ([]byte, error) {
	at := textfile.Place{File: name}
	if clean, err := confined.CleanName(name); err != nil || clean != name {
		return nil, at.Errorf("not the name of a file in the project")
	}
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := dir.Root.Lstat(part); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, at.Errorf("%s is a symbolic link, and dshlock writes through none", part)
		}
	}
	data, err := dir.ReadRaw(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// finish carries out the committed plan, if there is one.
func finish(dir *confined.Dir, staging string) error {
	if !pending(dir, staging) {
		return nil
	}
	planFile := path.Join(staging, planName)
	text, err := dir.ReadRaw(planFile)
	if err != nil {
		return err
	}
	var plan []step
	if err := json.Unmarshal(text, &plan); err != nil {
		return textfile.Place{File: planFile}.Errorf("%w; delete %s to drop the interrupted change", err, Folder)
	}
	var left []int
	for i, s := range plan {
		data, err := readTarget(dir, s.Name)
		if err != nil {
			return err
		}
		switch digest(data) {
		case s.New:
		case s.Old:
			if staged, _ := readTarget(dir, stagedName(staging, i)); digest(staged) != s.New {
				return textfile.Place{File: stagedName(staging, i)}.Errorf("not what was staged for %s; delete %s to drop the rest of the interrupted change", s.Name, Folder)
			}
			left = append(left, i)
		default:
			return textfile.Place{File: s.Name}.Errorf("edited since a change to it was interrupted; restore it and run dshlock again, or delete %s to drop the rest of that change", Folder)
		}
	}
	for _, i := range left {
		if err := plan[i].apply(dir, stagedName(staging, i)); err != nil {
			return fmt.Errorf("the change is saved in %s, and the next dshlock command finishes it: %w", Folder, err)
		}
	}
	if err := beforeWrite(); err != nil {
		return err
	}
	// The plan must not be carried out again. Unlike a removal, a rename waits for a scanner on Windows.
	return rename(dir, planFile, planFile+".done")
}

func (s step) apply(dir *confined.Dir, staged string) error {
	if err := beforeWrite(); err != nil {
		return err
	}
	if s.New != "" {
		if err := dir.Root.MkdirAll(path.Dir(s.Name), 0o777); err != nil {
			return err
		}
		return rename(dir, staged, s.Name)
	}
	if err := dir.Root.Remove(s.Name); err != nil {
		return err
	}
	for folder := path.Dir(s.Name); folder != "."; folder = path.Dir(folder) {
		if dir.Root.Remove(folder) != nil {
			break // it is not empty
		}
	}
	return nil
}

// rename moves a file, and asks for the move to be on disk before what follows.
func rename(dir *confined.Dir, from, to string) error {
	err := dir.Root.Rename(from, to)
	// Windows refuses while a scanner, an editor or another dshlock has the target open.
	for wait := 10 * time.Millisecond; err != nil && runtime.GOOS == "windows" && wait < 2*time.Second; wait *= 2 {
		time.Sleep(wait)
		err = dir.Root.Rename(from, to)
	}
	if err != nil {
		return err
	}
	syncFolder(dir, path.Dir(to))
	return nil
}

func syncFolder(dir *confined.Dir, name string) {
	if folder, err := dir.Root.Open(name); err == nil {
		_ = folder.Sync() // not every system syncs a folder
		_ = folder.Close()
	}
}
