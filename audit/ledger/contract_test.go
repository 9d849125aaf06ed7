package ledger

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/codegen"
	"github.com/dshlock/dshlock/contracts"
)

// Each row has the answers at alpha.4, rc.1 and alpha.1.
func TestContractAnswers(t *testing.T) {
	type contract = *contracts.Contract
	type question func(contract) any
	unit := contracts.Unit{Version: 5, CompatibleVersions: []int{3, 4}}
	readable := func(layout contracts.Layout, stored int) question {
		return func(c contract) any { return c.Readable(layout, unit, stored) }
	}
	valid := func(list ...int) question {
		return func(c contract) any {
			return c.ValidCompatibleVersions(contracts.Unit{Version: 5, CompatibleVersions: list})
		}
	}
	invalid := func(record contracts.InvalidRecord) question {
		return func(c contract) any { return c.OnInvalidRecord(record) }
	}
	cache := func(stored int) question { return func(c contract) any { return c.ProjectionCacheReadable(stored) } }
	lineage := func(seeded bool, count int, stored contracts.Lineage) question {
		return func(c contract) any {
			return c.SameLineage(stored, contracts.Lineage{IsSeeded: &seeded, InheritedEventCount: &count})
		}
	}
	open := func(generations ...int) question {
		return func(c contract) any { return c.OpenSession(generations...) }
	}
	event := func(generation int, ignorable bool) question {
		return func(c contract) any { return c.KeepsUnknownEvent(generation, ignorable) }
	}
	const rejected = "open rejected, open rejected, unknown"
	for name, row := range map[string]struct {
		ask  question
		want string
	}{
		"current version":       {readable(contracts.SQLite, 5), "yes, yes, yes"},
		"listed, per record":    {readable(contracts.PerRecord, 4), "no, yes, yes"},
		"unlisted, per record":  {readable(contracts.PerRecord, 2), "no, no, no"},
		"newer, per record":     {readable(contracts.PerRecord, 6), "no, no, no"},
		"listed, bootstrap":     {readable(contracts.LegacyBootstrap, 3), "unknown, yes, yes"},
		"unlisted, bootstrap":   {readable(contracts.LegacyBootstrap, 2), "unknown, no, no"},
		"listed, single":        {readable(contracts.Single, 4), "no, no, no"},
		"listed, SQLite":        {readable(contracts.SQLite, 4), "no, no, unknown"},
		"no layout":             {readable(0, 5), "unknown, unknown, unknown"},
		"empty list":            {valid(), "yes, yes, yes"},
		"list below":            {valid(0, 4), "no, yes, unknown"},
		"list with current":     {valid(4, 5), "no, no, unknown"},
		"list with negative":    {valid(-1), "no, no, unknown"},
		"skip":                  {invalid(contracts.InvalidRecord{BackupAndSkip: true, BackendBacksUp: true}), "open rejected, backed up and skipped, unknown"},
		"skip without a policy": {invalid(contracts.InvalidRecord{BackendBacksUp: true}), rejected},
		"skip without a backup": {invalid(contracts.InvalidRecord{BackupAndSkip: true}), rejected},
		"skip a global":         {invalid(contracts.InvalidRecord{Global: true, BackupAndSkip: true, BackendBacksUp: true}), rejected},
		"cache 5":               {cache(5), "yes, yes, unknown"},
		"cache 3":               {cache(3), "no, yes, unknown"},
		"cache 2":               {cache(2), "no, no, unknown"},
		"no lineage, unseeded":  {lineage(false, 0, contracts.Lineage{}), "unknown, yes, unknown"},
		"no lineage, seeded":    {lineage(true, 7, contracts.Lineage{}), "unknown, no, unknown"},
		"same lineage":          {lineage(true, 7, contracts.Lineage{IsSeeded: new(true), InheritedEventCount: new(7)}), "yes, yes, yes"},
		"other lineage":         {lineage(true, 7, contracts.Lineage{IsSeeded: new(false)}), "no, no, no"},
		"v0":                    {open(0), "opens, opens, migrates"},
		"v1":                    {open(1), "refused, refused, migrates"},
		"v2":                    {open(2), "refused, refused, opens"},
		"v0 beside v2":          {open(0, 2), "unknown, unknown, opens"},
		"v2 beside v3":          {open(2, 3), "unknown, unknown, refused"},
		"no generation":         {open(), "unknown, unknown, unknown"},
		"negative generation":   {open(-1), "unknown, unknown, unknown"},
		"ignorable in v0":       {event(0, true), "unknown, yes, no"},
		"required in v0":        {event(0, false), "unknown, no, no"},
		"ignorable in v2":       {event(2, true), "no, no, yes"},
		"required in v2":        {event(2, false), "no, no, no"},
	} {
		var got []string
		for _, s := range Builtin() {
			got = append(got, fmt.Sprint(row.ask(s.Contract(nil))))
		}
		assert.Equal(t, row.want, strings.Join(got, ", "), name)
	}
}

func TestOnlyPresentCapabilitiesCompile(t *testing.T) {
	alpha4, rc1, alpha1 := snapshots()
	dir := t.TempDir()
	write := func(name string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	write("go.mod", []byte("module host\n\ngo 1.21\n"))
	for _, row := range []struct {
		snapshot   *Snapshot
		expression string
		undefined  bool
	}{
		{alpha1, "CapabilitySessionHandles + CapabilityHTTPProxy + CapabilityNativeFSExt", false},
		{rc1, "CapabilitySessionHandles", true},
		{rc1, "append(ProjectionCacheCompatibleVersions(), ProjectionCacheVersion, SessionFormatVersion)", false},
		{alpha4, "ProjectionCacheCompatibleVersions", true},
		{alpha1, "CapabilityChunkRecords", true},
		{alpha1, "ProjectionCacheVersion", true}, // unknown there
	} {
		source, err := codegen.Generate(row.snapshot.Contract(nil), codegen.Options{Package: "host"})
		require.NoError(t, err)
		write(codegen.DefaultFile, source)
		write("use.go", []byte("package host\n\nvar _ = "+row.expression+"\n"))
		build := exec.CommandContext(t.Context(), "go", "build", ".")
		build.Dir, build.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=")
		output, err := build.CombinedOutput()
		if row.undefined {
			assert.Contains(t, string(output), "undefined: "+row.expression)
		} else {
			assert.NoError(t, err, string(output))
		}
	}
}
