package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/lock/files/cache"
)

// ReleasePrefix and a version make the name of a release's tag.
const ReleasePrefix = "dsh-v"

// AllReleases stands for every release tag, as a ref to [Fetch].
const AllReleases = ReleasePrefix + "*"

// releasesStamp is the file of a copy that is written whenever [AllReleases] is fetched.
const releasesStamp = "releases-fetched"

// ReleasesFetchedAt returns when [AllReleases] was last fetched from a repository, in UTC, or the zero time.
func ReleasesFetchedAt(store *cache.Cache, repository string) (at time.Time) {
	text, _ := os.ReadFile(filepath.Join(store.Repository(Canonical(repository)), releasesStamp))
	_ = at.UnmarshalText(text)
	return at
}

// fetchedHead is where the copy keeps the commit of the remote's HEAD.
const fetchedHead = "refs/remotes/origin/HEAD"

// OpenCached opens the cache's copy of a repository. If nothing was fetched
// from it, the error matches [ErrNotRepository].
func OpenCached(store *cache.Cache, repository string) (*Repo, error) {
	if store == nil {
		return nil, fmt.Errorf("no cache folder: %w", ErrNotRepository)
	}
	return Open(store.Repository(Canonical(repository)))
}

// Fetched is a commit that is now in the cache.
type Fetched struct {
	// Ref is the name that was asked for or, for [AllReleases], a tag.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Tags are the release tags that point at it.
	Tags []string `json:"tags"`
	// New is set if the cache lacked one of those tags.
	New bool `json:"new"`
}

// Fetch brings commits, without their history, from a repository into the
// cache. A ref is a commit's id, a tag, a branch, HEAD or [AllReleases]. Each
// commit comes with its release tags, and tags fetched earlier are moved or
// dropped to agree with the repository.
//
// It runs git 2.29 or later, so the user's credentials, proxies and URL
// rewrites apply. The repository is an https, http, ssh, git or file URL or a
// local path; credentials in it reach neither an error nor the disk. Fetches
// of one repository take turns, and one that is interrupted changes no ref.
func Fetch(ctx context.Context, store *cache.Cache, repository string, refs ...string) ([]Fetched, error) {
	from, err := fetchable(repository)
	if err != nil {
		return nil, err
	} else if store == nil {
		return nil, errors.New("there is no cache folder to fetch into; set DSHLOCK_CACHE")
	}
	fetched, err := remote{address: from, dir: store.Repository(Canonical(repository))}.fetch(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("fetching from %s: %w", Redact(repository), err)
	}
	return fetched, nil
}

func (r remote) fetch(ctx context.Context, refs []string) ([]Fetched, error) {
	lock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	r.draft = filepath.Join(r.dir, drafts, rand.Text()[:8])
	defer os.RemoveAll(filepath.Dir(r.draft))
	if err := r.begin(ctx); err != nil {
		return nil, err
	}
	progress.Stepf(ctx, "asking %s for its tags and branches", Redact(r.String()))
	offered, err := r.list(ctx, "ls-remote", "--", r.String())
	if err != nil {
		return nil, err
	}
	fetched, wanted, err := plan(offered, refs)
	if err != nil {
		return nil, err
	}
	held, err := r.updateTags(ctx, offered, wanted)
	if err != nil {
		return nil, err
	}
	if err := r.download(ctx, wanted); err != nil {
		return nil, err
	}
	if err := r.publish(ctx); err != nil {
		return nil, err
	}
	if slices.Contains(refs, AllReleases) {
		_ = os.WriteFile(filepath.Join(r.dir, releasesStamp), []byte(time.Now().UTC().Format(time.RFC3339)), 0o600) // it only informs
	}
	repo, err := Open(r.dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	for i, f := range fetched {
		fetched[i].New = slices.ContainsFunc(f.Tags, func(tag string) bool { return held[tagPrefix+tag] == "" })
		// A branch may have moved since it was listed.
		if fetched[i].Commit, err = repo.Resolve(f.Ref); err != nil {
			return nil, err
		}
	}
	return fetched, nil
}

// plan returns the commits that refs name, and the refs of the copy to write,
// each with what to ask the remote for.
func plan(offered offer, refs []string) (fetched []Fetched, wanted map[string]string, err error) {
	releases := offered.releases()
	if i := slices.Index(refs, AllReleases); i >= 0 {
		if len(releases) == 0 {
			return nil, nil, fmt.Errorf("it has no release tag (%s)", AllReleases)
		}
		refs = slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return ref == AllReleases })
		for _, name := range releases {
			refs = append(refs, strings.TrimPrefix(name, tagPrefix))
		}
	}
	wanted = map[string]string{}
	for _, ref := range refs {
		commit, name, err := offered.find(ref)
		if err != nil {
			return nil, nil, err
		}
		f := Fetched{Ref: ref, Commit: commit}
		for _, tag := range releases {
			if offered[tag] == commit {
				wanted[tag], f.Tags = tag, append(f.Tags, strings.TrimPrefix(tag, tagPrefix))
			}
		}
		switch {
		case name == "HEAD":
			wanted[fetchedHead] = name
		case name != "":
			wanted[name] = name
		case len(f.Tags) == 0:
			wanted["refs/commits/"+commit] = commit
		}
		fetched = append(fetched, f)
	}
	return fetched, wanted, nil
}

// updateTags drops the copy's tags that the remote no longer has, and adds to
// wanted those that it has moved. It returns the tags that the copy had.
func (r remote) updateTags(ctx context.Context, offered offer, wanted map[string]string) (offer, error) {
	held, err := r.list(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)%0a%(*objectname)%09%(refname)", tagPrefix)
	for name, was := range held {
		if now, ok := offered[name]; !ok && err == nil {
			_, err = r.git(ctx, "", "update-ref", "-d", name)
		} else if ok && now != was {
			wanted[name] = name
		}
	}
	return held, err
}

func (r remote) download(ctx context.Context, wanted map[string]string) error {
	if len(wanted) == 0 {
		return nil
	}
	var refspecs strings.Builder
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		fmt.Fprintf(&refspecs, "+%s:%s\n", wanted[name], name)
	}
	progress.Stepf(ctx, "fetching from %s", Redact(r.String()))
	_, err := r.git(ctx, refspecs.String(), "fetch", "--depth=1", "--progress", "--stdin",
		"--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--", r.String())
	return err
}
