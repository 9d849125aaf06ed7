package txn

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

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
