package npm

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// narrow leaves in the lockfile of the workspace above only what the project, one
// of its members, depends on. Only pnpm's format 9 is narrowed: any other counts whole.
func (t *Tree) narrow(above root) {
	text, err := above.ReadText(pnpmLockFile)
	if err != nil || len(t.Lockfiles) == 0 || t.Lockfiles[0].Name != above.name(pnpmLockFile) {
		return
	}
	left := pnpmReach(text, above.member)
	if left == nil {
		return
	}
	t.siblings = map[string]bool{}
	used := maps.Clone(left)
	unused := func(c Copy) bool {
		if c.Origin != Registry && c.Origin != Patched {
			return false
		}
		t.siblings[c.key()] = used[c.key()] == 0
		left[c.key()]--
		return left[c.key()] < 0
	}
	lockfile := &t.Lockfiles[0]
	lockfile.Copies, lockfile.Companions = slices.DeleteFunc(lockfile.Copies, unused), slices.DeleteFunc(lockfile.Companions, unused)
}

// key is name@version.
func (c Copy) key() string { return c.Name + "@" + c.Version }

// pnpmReach counts, by name@version, the copies that one importer depends on,
// directly or not. It returns nil for a lockfile with no such importer, or no snapshots.
func pnpmReach(text []byte, importer string) map[string]int {
	// A node is a snapshot's key, or "link:" and an importer's folder.
	const link = "link:"
	edges := map[string][]string{}
	var section, node, name string
	hasSnapshots := false
	for r := range outline(text, 4) {
		key, value := string(r.key), string(r.value)
		switch {
		case r.depth == 0:
			section, hasSnapshots = key, hasSnapshots || key == "snapshots"
		case r.depth == 1 && section == "snapshots":
			node, edges[key] = key, nil
		case r.depth == 1 && section == "importers":
			node, edges[link+key] = link+key, nil
		case r.depth == 3 && section == "importers":
			name = key
		case r.depth == 3 && section == "snapshots":
			name = key
			fallthrough
		case r.depth == 4 && section == "importers" && key == "version":
			if folder, ok := strings.CutPrefix(value, link); ok {
				from, isImporter := strings.CutPrefix(node, link)
				if isImporter {
					folder = path.Join(from, folder)
				}
				value = link + folder
			}
			// The value is a version, or for an alias or a link the whole key.
			edges[node] = append(edges[node], name+"@"+value, value)
		}
	}
	if _, listed := edges[link+importer]; !listed || !hasSnapshots {
		return nil
	}
	counts := map[string]int{}
	for queue := []string{link + importer}; len(queue) > 0; queue = queue[1:] {
		if next, unseen := edges[queue[0]]; unseen {
			delete(edges, queue[0])
			name, spec := splitPnpmKey(queue[0])
			counts[lockedCopy(name, spec, textfile.Place{}).key()]++
			queue = append(queue, next...)
		}
	}
	return counts
}
