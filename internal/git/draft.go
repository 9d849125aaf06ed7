package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/dshlock/dshlock/internal/git/gitcmd"
	"github.com/dshlock/dshlock/internal/progress"
)

// drafts is the folder of a copy that holds the drafts of fetches.
const drafts = "drafts"

// lock waits until no other fetch is writing the copy.
func (r remote) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(r.dir), 0o700); err != nil {
		return nil, fmt.Errorf("the cache cannot be written; set DSHLOCK_CACHE to another folder: %w", err)
	}
	lock := flock.New(r.dir + ".lock")
	ok, err := lock.TryLock()
	if !ok && err == nil {
		progress.Stepf(ctx, "waiting for another fetch")
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return lock, err
}

// begin makes the draft: a git directory that starts with the copy's refs and
// shares its objects. Git only adds whole packs to the copy, so one that
// outlives a killed fetch can harm neither the copy nor the next fetch. A copy
// that is damaged is thrown away.
func (r remote) begin(ctx context.Context) error {
	// What keeps git from running at all is no reason to throw the copy away.
	if _, err := gitcmd.Output(ctx, filepath.Dir(r.dir), "version"); err != nil {
		return fmt.Errorf("the git program is needed: %w", err)
	}
	packs := filepath.Join(r.dir, "objects", "pack")
	entries, _ := os.ReadDir(packs)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "tmp_") {
			os.Remove(filepath.Join(packs, entry.Name()))
		}
	}
	if repo, err := Open(r.dir); err == nil {
		whole := repo.objects.PacksAreWhole()
		if err := errors.Join(repo.Close(), r.writeDraft()); err != nil {
			return err
		}
		if _, err := r.git(ctx, "", "rev-list", "--all", "--count"); whole && err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err := os.RemoveAll(r.dir); err != nil {
		return err
	}
	return r.writeDraft()
}

func (r remote) writeDraft() error {
	var err error
	for _, dir := range []string{filepath.Join(r.dir, "objects"), filepath.Join(r.dir, "refs"), filepath.Join(r.draft, "refs")} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	files := map[string][]byte{"config": []byte("[core]\n\tbare = true\n"), "HEAD": []byte("ref: " + fetchedHead + "\n")}
	for _, name := range []string{"shallow", "packed-refs"} {
		if data, err := os.ReadFile(filepath.Join(r.dir, name)); err == nil {
			files[name] = data
		}
	}
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.draft, name), data, 0o600))
	}
	return err
}

// publish gives the copy the draft's refs, all at once. HEAD comes last, as it
// is what makes a folder a repository.
func (r remote) publish(ctx context.Context) error {
	if _, err := r.git(ctx, "", "pack-refs", "--all"); err != nil {
		return err
	}
	for _, name := range []string{"config", "shallow", "packed-refs", "HEAD"} {
		if err := os.Rename(filepath.Join(r.draft, name), filepath.Join(r.dir, name)); err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}
