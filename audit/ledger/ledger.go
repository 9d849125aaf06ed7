// Package ledger holds the audited snapshots of DeepSeek Harness, and compares them.
//
// The data is embedded: data/capabilities.json defines each capability with
// its probes and each behaviour, and data/snapshots has one file per commit.
// The built-in facts are model-compiled from release notes, published audits
// and the source of neighbouring commits. They were not recomputed from the
// three commits, so where a probe of the source disagrees, the source wins.
//
// What the functions of this package return is shared: copy it to change it.
package ledger

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/contracts"
)

// Repository is the official repository of the Harness.
const Repository = "https://github.com/deepseek-ai/deepseek-harness.git"

// Provenance says where the built-in facts come from.
const Provenance = "The built-in facts are model-compiled and were not recomputed from these commits; " +
	"verifying a project with the Harness source rechecks every probe."

//go:embed data
var data embed.FS

func load[T any](path string) *T {
	value := new(T)
	text, err := data.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, value, json.RejectUnknownMembers(true))
	}
	if err != nil {
		panic(fmt.Sprintf("ledger: %s: %v", path, err))
	}
	return value
}

var builtin = sync.OnceValue(func() (snapshots []*Snapshot) {
	for _, version := range []string{"0.1.2-alpha.4", "0.1.2-rc.1", "0.1.3-alpha.1"} {
		snapshots = append(snapshots, load[Snapshot]("data/snapshots/"+version+".json"))
	}
	return slices.Clip(snapshots)
})

type definitionFile struct {
	Capabilities []Capability `json:"capabilities"`
	Behaviours   []Behaviour  `json:"behaviours"`
}

var definitions = sync.OnceValue(func() *definitionFile { return load[definitionFile]("data/capabilities.json") })

// Builtin returns the built-in snapshots, oldest first.
func Builtin() []*Snapshot { return builtin() }

// Baseline returns the snapshot that new work is based on.
func Baseline() *Snapshot {
	snapshot, _ := find(Builtin(), func(s *Snapshot) bool { return s.Standing == StandingBaseline })
	return snapshot
}

// Capabilities returns the definition of every capability.
func Capabilities() []Capability { return definitions().Capabilities }

// CapabilityByID returns the definition of one capability.
func CapabilityByID(id string) (Capability, bool) {
	return find(Capabilities(), func(c Capability) bool { return c.ID == id })
}

// Behaviours returns every behaviour that a rule can name.
func Behaviours() []Behaviour { return definitions().Behaviours }

// BehaviourByID returns the behaviour that a rule names.
func BehaviourByID(id contracts.Rule) (Behaviour, bool) {
	return find(Behaviours(), func(b Behaviour) bool { return b.ID == id })
}

func find[T any](list []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}
