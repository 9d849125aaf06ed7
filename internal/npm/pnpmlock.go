package npm

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/internal/files/textfile"
)

// readPnpmLock gathers the copies in a pnpm-lock.yaml of format 5, 6 or 9. The
// copy of format 13 that pnpm keeps in node_modules is written as format 9 is.
//
// Each entry of "packages" is a copy. From format 9 on, "snapshots" has an
// entry for each set of peers that a package is installed with, and each
// further one is a further copy. Links and aliases have no entry under the
// name that they are asked for by, so they come from the importers and the snapshots.
func readPnpmLock(file string, text []byte) (copies []Copy, err error) {
	const separator = "\n---"
	// Where pnpm locks its own version, that is a YAML document before the project's. Its lines still count.
	if i := bytes.LastIndex(text, []byte(separator)); i >= 0 && isJSON(text[i+len(separator):]) {
		text = append(bytes.Repeat([]byte("\n"), bytes.Count(text[:i+1], []byte("\n"))), text[i+len(separator):]...)
	}
	if isJSON(text) {
		return readPnpmJSONLock(file, text)
	}
	// entries finds the copy of a "packages" entry by its key, and snapshotted holds those that a snapshot was seen for.
	entries, snapshotted, versioned := map[string]int{}, map[string]bool{}, false
	for section := range wholeFile(file, text).children {
		switch section.key {
		case "lockfileVersion":
			if err := knownFormat(section.at, section.value, 5, 9); err != nil && section.value != "13.0" {
				return nil, err
			}
			versioned = true
		case Dependencies, DevDependencies, OptionalDependencies:
			copies = append(copies, unlisted(section, 1)...)
		case "importers":
			copies = append(copies, unlisted(section, 3)...)
		case "packages":
			for entry := range section.children {
				if c := pnpmPackage(entry); inScope(c.Name) {
					entries[entry.key], copies = len(copies), append(copies, c)
				}
			}
		case "snapshots":
			for entry := range section.children {
				key, peers, _ := strings.Cut(entry.key, "(")
				if i, listed := entries[key]; listed {
					if strings.HasPrefix(peers, "patch_hash=") {
						copies[i].Origin = Patched
					}
					if snapshotted[key] {
						copies = append(copies, Copy{copies[i].Name, copies[i].Version, copies[i].Origin, entry.at})
					}
					snapshotted[key] = true
				}
				copies = append(copies, unlisted(entry, 2)...)
			}
		}
	}
	if !versioned && len(bytes.TrimSpace(text)) > 0 {
		return nil, textfile.Place{File: file, Line: 1}.Errorf("no lockfileVersion line, so pnpm did not write this file; run `pnpm install`")
	}
	return copies, nil
}

// unlisted returns the links and the aliases among the dependencies that lie so many levels under b.
func unlisted(b block, depth int) (copies []Copy) {
	if depth > 0 && strings.Contains(b.body, Scope) {
		for child := range b.children {
			copies = append(copies, unlisted(child, depth-1)...)
		}
	}
	if depth > 0 || !inScope(b.key) {
		return copies
	}
	target, _, _ := strings.Cut(b.locked(), "(")
	switch other, version := splitPnpmKey(target); {
	case strings.HasPrefix(target, "link:"):
		return []Copy{{b.key, "", Linked, b.at}}
	case other != b.key && IsVersion(version) && !strings.Contains(other, ":") && !unicode.IsDigit(rune(target[0])):
		return []Copy{{b.key, version, Aliased, b.at}}
	}
	return nil
}

// locked returns what a dependency is locked at: a version, or for an alias or a link the whole key.
func (b block) locked() string { return cmp.Or(b.value, b.get("version").value) }

// pnpmPackage returns the copy of an entry of "packages", or the zero one if that is no package of the Harness.
func pnpmPackage(entry block) (c Copy) {
	if name, spec := splitPnpmKey(entry.key); inScope(name) {
		c = lockedCopy(name, spec, entry.at)
	} else if !strings.Contains(entry.body, Scope) {
		return c
	} else { // Before format 9, an entry from outside the registry is keyed by its address.
		own := entry.get("name")
		c = Copy{Name: own.value, Origin: Tarball, At: own.at}
	}
	if strings.Contains(entry.key, "(patch_hash=") || entry.get("patched").key != "" {
		c.Origin = Patched
	}
	c.Version = cmp.Or(entry.get("version").value, c.Version)
	return c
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

// narrow leaves in the lockfile of the workspace above only what the project, one
// of its members, depends on. Only pnpm's format 9 is narrowed: any other counts whole.
func (t *Tree) narrow(above root) {
	text, err := above.ReadText(pnpmLockFile)
	if err != nil || len(t.Lockfiles) == 0 || t.Lockfiles[0].Name != above.name(pnpmLockFile) {
		return
	}
	left := pnpmReach(wholeFile(pnpmLockFile, text), above.member)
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
func pnpmReach(lockfile block, importer string) map[string]int {
	// A node is a snapshot by its key, or an importer by "link:" and its folder.
	const link = "link:"
	unseen := map[string]block{}
	for section := range lockfile.children {
		if prefix, ok := map[string]string{"snapshots": "", "importers": link}[section.key]; ok {
			for node := range section.children {
				unseen[prefix+node.key] = node
			}
		}
	}
	if unseen[link+importer].key == "" || lockfile.get("snapshots").key == "" {
		return nil
	}
	counts := map[string]int{}
	for queue := []string{link + importer}; len(queue) > 0; queue = queue[1:] {
		node, ok := unseen[queue[0]]
		if !ok {
			continue
		}
		delete(unseen, queue[0])
		name, spec := splitPnpmKey(queue[0])
		counts[lockedCopy(name, spec, node.at).key()]++
		for list := range node.children {
			for dependency := range list.children {
				target := dependency.locked()
				if folder, ok := strings.CutPrefix(target, link); ok && strings.HasPrefix(queue[0], link) {
					target = link + path.Join(node.key, folder)
				}
				queue = append(queue, dependency.key+"@"+target, target)
			}
		}
	}
	return counts
}
