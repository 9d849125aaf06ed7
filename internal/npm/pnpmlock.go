package npm

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// pnpmLock gathers the copies in a pnpm-lock.yaml of format 5, 6 or 9. The
// copy of format 13 that pnpm keeps in node_modules is written as format 9 is.
//
// Each entry of "packages" is a copy. From format 9 on, "snapshots" has an
// entry for each set of peers that a package is installed with, and each
// further one is a further copy. Links and aliases have no entry under the
// name that they are asked for by, so they come from the importers and the snapshots.
type pnpmLock struct {
	file   string
	copies []Copy
	// entries finds the copy of a "packages" entry by its key.
	entries map[string]int
	// snapshotted holds the entries that a snapshot was seen for.
	snapshotted map[string]bool
	// entry is the copy whose fields are being read, or -1.
	entry int
	// request is the importer's row that is being read, if it is of DSH.
	request row
}

func readPnpmLock(file string, text []byte) ([]Copy, error) {
	const separator = "\n---"
	// Where pnpm locks its own version, that is a YAML document before the project's. Its lines still count.
	if i := bytes.LastIndex(text, []byte(separator)); i >= 0 && isJSON(text[i+len(separator):]) {
		text = append(bytes.Repeat([]byte("\n"), bytes.Count(text[:i+1], []byte("\n"))), text[i+len(separator):]...)
	}
	if isJSON(text) {
		return readPnpmJSONLock(file, text)
	}
	l := pnpmLock{file: file, entries: map[string]int{}, snapshotted: map[string]bool{}, entry: -1}
	section, versioned := "", false
	for r := range outline(text, 4) {
		if r.depth == 0 {
			section = string(r.key)
		}
		switch section {
		case "lockfileVersion":
			if err := knownFormat(l.place(r), string(r.value), 5, 9); err != nil && string(r.value) != "13.0" {
				return nil, err
			}
			versioned = true
		case "importers":
			l.readImporter(r, r.depth-3)
		case Dependencies, DevDependencies, OptionalDependencies:
			l.readImporter(r, r.depth-1)
		case "packages":
			l.readPackage(r)
		case "snapshots":
			l.readSnapshot(r)
			if r.depth == 3 && bytes.HasPrefix(r.value, []byte("link:")) {
				l.readImporter(r, 0)
			}
		}
	}
	if !versioned && len(bytes.TrimSpace(text)) > 0 {
		return nil, textfile.Place{File: file, Line: 1}.Errorf("no lockfileVersion line, so pnpm did not write this file; run `pnpm install`")
	}
	return l.copies, nil
}

func (l *pnpmLock) place(r row) textfile.Place { return textfile.Place{File: l.file, Line: r.line} }

// readImporter reads a row whose level is 0 for a dependency's name, and 1 for
// its fields.
func (l *pnpmLock) readImporter(r row, level int) {
	if level <= 0 {
		l.request = row{}
	}
	if level == 0 && mentionsScope(r.key) && inScope(string(r.key)) {
		l.request = r
	}
	if l.request.key == nil || len(r.value) == 0 || level == 1 && string(r.key) != "version" {
		return
	}
	name := string(l.request.key)
	target, _, _ := strings.Cut(string(r.value), "(")
	other, version := splitPnpmKey(target)
	switch {
	case strings.HasPrefix(target, "link:"):
		l.copies = append(l.copies, Copy{name, "", Linked, l.place(l.request)})
	case other != name && IsVersion(version) && !strings.Contains(other, ":") && !isDigit(target[0]):
		l.copies = append(l.copies, Copy{name, version, Aliased, l.place(l.request)})
	}
}

func (l *pnpmLock) readPackage(r row) {
	switch {
	case r.depth == 1:
		l.entry = -1
		if !mentionsScope(r.key) {
			return
		}
		key := string(r.key)
		name, spec := splitPnpmKey(key)
		if !inScope(name) {
			return
		}
		c := lockedCopy(name, spec, l.place(r))
		if strings.Contains(key, "(patch_hash=") {
			c.Origin = Patched
		}
		l.entry, l.entries[key] = len(l.copies), len(l.copies)
		l.copies = append(l.copies, c)
	case r.depth != 2:
	case string(r.key) == "name" && l.entry < 0 && inScope(string(r.value)):
		// Before format 9, an entry from outside the registry is keyed by its address.
		l.entry = len(l.copies)
		l.copies = append(l.copies, Copy{Name: string(r.value), Origin: Tarball, At: l.place(r)})
	case l.entry < 0:
	case string(r.key) == "version":
		l.copies[l.entry].Version = string(r.value)
	case string(r.key) == "patched":
		l.copies[l.entry].Origin = Patched
	}
}

func (l *pnpmLock) readSnapshot(r row) {
	if r.depth != 1 || !mentionsScope(r.key) {
		return
	}
	key, peers, _ := strings.Cut(string(r.key), "(")
	i, ok := l.entries[key]
	if !ok {
		return
	}
	if strings.HasPrefix(peers, "patch_hash=") {
		l.copies[i].Origin = Patched
	}
	if l.snapshotted[key] {
		further := l.copies[i]
		further.At = l.place(r)
		l.copies = append(l.copies, further)
	}
	l.snapshotted[key] = true
}

// splitPnpmKey splits name@spec(peers), the same after a slash, or format 5's
// /name/version_peers.
func splitPnpmKey(key string) (name, spec string) {
	key, _, _ = strings.Cut(key, "(")
	key, slashed := strings.CutPrefix(key, "/")
	if slashed {
		withoutPeers, _, _ := strings.Cut(key, "_")
		if i := strings.LastIndexByte(withoutPeers, '/'); i > 0 && IsVersion(withoutPeers[i+1:]) {
			return withoutPeers[:i], withoutPeers[i+1:]
		}
	}
	return splitSpec(key)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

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
