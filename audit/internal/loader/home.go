package loader

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dshlock/dshlock/audit/internal/project"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/confined"
	"github.com/dshlock/dshlock/internal/files/textfile"
)

// HomeOf returns the home of the Harness that holds a profile, or "" if it lies elsewhere.
func HomeOf(profile string) string {
	if parent := filepath.Dir(profile); filepath.Base(parent) == "profiles" {
		return filepath.Dir(parent)
	}
	return ""
}

// topKey matches a key at the top of a YAML file, and its value only if that is a number.
var topKey = regexp.MustCompile(`(?m)^["']?(\w[\w.-]*)["']?:(?: +(\d+)\s*$)?`)

// checkHome finds what lies in the home and is not read by the commit. It quotes no value but a version.
func (b *boot) checkHome() {
	const credentials, presets, settings, store = ".credentials.yaml", ".agent-presets", "settings.yaml", "credentials-local"
	unread := func(name string, line int, format string, args ...any) diag.Finding {
		return diag.Errorf(codeHomeUnreadable, textfile.Place{File: "../../" + name, Line: line}, format, args...)
	}
	withFiles(&Package{Dir: HomeOf(b.Own.Dir)}, func(home *confined.Dir) {
		eachKey := func(name string, visit func(line int, key, number string)) {
			text, _ := home.ReadText(name) // most homes lack one file or another
			for i, line := range strings.Split(string(text), "\n") {
				if match := topKey.FindStringSubmatch(line); match != nil {
					visit(i+1, match[1], match[2])
				}
			}
		}
		eachKey(credentials, func(line int, key, number string) {
			version, reads := 0, 0
			if key == "version" {
				version, _ = strconv.Atoi(number)
				if mark := b.to.Mark(store, `DOCUMENT_VERSION = (\d+)`); mark != nil {
					reads, _ = strconv.Atoi(mark[1])
				}
			}
			for _, r := range b.rows {
				if version > reads && strings.HasSuffix(r.Name, store) && r.configs[len(r.configs)-1].Config == nil {
					b.fail(r, b.Own, unread(credentials, line, "a later release wrote the credentials in version %d, which %s does not read", version, b.to.Name).
						Fixf("give this release a home of its own, or move the file away and enter the keys again"))
				}
			}
		})
		if slices.ContainsFunc(home.ReadDir(presets), fs.DirEntry.IsDir) && b.to.Mark("preset", "USER_PRESET_DIR") == nil {
			b.add(b.Own, unread(presets, 1, "%s ignores the presets in this folder", b.to.Name).Fixf("add each as a row, in %s", PatchFile), report.LosesFeature)
		}
		eachKey(settings, func(line int, key, _ string) {
			if r := b.byID[key]; r == nil || r.enabled() == project.No {
				if renamed := b.to.Mark("dsh-settings", `LEGACY_SECTION_ENTRIES\b[^=\n]*=[^}]*`); renamed != nil && !strings.Contains(renamed[0], key) {
					b.add(b.Own, unread(settings, line, "%s imports this file once, and drops the section '%s', as the profile has no row with that id", b.to.Name, key).
						Fixf("name the section after its row, or remove it"), report.LosesFeature)
				}
			}
		})
	})
}
