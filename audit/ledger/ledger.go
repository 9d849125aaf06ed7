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
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/internal/lists"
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
	return lists.Find(Builtin(), func(s *Snapshot) bool { return s.Standing == StandingBaseline })
}

// Capabilities returns the definition of every capability.
func Capabilities() []Capability { return definitions().Capabilities }

// CapabilityByID returns the definition of one capability.
func CapabilityByID(id string) (Capability, bool) {
	found := lists.Find(Capabilities(), func(c Capability) bool { return c.ID == id })
	return found, found.ID != ""
}

// Behaviours returns every behaviour that a rule can name.
func Behaviours() []Behaviour { return definitions().Behaviours }

// BehaviourByID returns the behaviour that a rule names.
func BehaviourByID(id contracts.Rule) (Behaviour, bool) {
	found := lists.Find(Behaviours(), func(b Behaviour) bool { return b.ID == id })
	return found, found.ID != ""
}

// A Capability is a feature that a commit has or lacks, and that its
// declarations show.
type Capability struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Doc   string `json:"doc"`
	// Probes all hold where the capability is present, and all fail where it is absent.
	Probes []Probe `json:"probes"`
	// Evidence lists Harness files and folders, from the repository root.
	Evidence     []string     `json:"evidence"`
	Consequences Consequences `json:"consequences,omitzero"`
}

// Consequences say what a move does to stored data. In them, {from} and {to}
// stand for the capability's value on either side.
type Consequences struct {
	Gained string `json:"gained,omitempty"`
	Lost   string `json:"lost,omitempty"`
	// Raised and Lowered apply to a number, and Changed to a list.
	Raised  string `json:"raised,omitempty"`
	Lowered string `json:"lowered,omitempty"`
	Changed string `json:"changed,omitempty"`
	// Unknown applies where either side is unknown.
	Unknown string `json:"unknown,omitempty"`
}

// A Behaviour is something that a commit does and no declaration shows. A
// snapshot's [Rule] says that it holds there.
type Behaviour struct {
	ID contracts.Rule `json:"id"`
	// Capability is the id of the capability under which it is explained.
	Capability string `json:"capability"`
	Text       string `json:"text"`
}

// A ProbeKind is a question about a commit's declarations.
type ProbeKind string

// The kinds of probe. All but ProbePackage and ProbeService are unknown where
// the package of Specifier is missing or cannot be read.
const (
	// ProbePackage: the workspace has the package Specifier.
	ProbePackage ProbeKind = "package"
	// ProbeSubpath: the package exports the subpath in Specifier.
	ProbeSubpath ProbeKind = "subpath"
	// ProbeExport: Specifier exports Name.
	ProbeExport ProbeKind = "export"
	// ProbeMember: the class or interface Name has Member.
	ProbeMember ProbeKind = "member"
	// ProbeConstant: Name is a constant, whose literal is the fact's value.
	ProbeConstant ProbeKind = "constant"
	// ProbeArgument: Name is set by a call whose object argument has the
	// property Member, whose literal is the fact's value.
	ProbeArgument ProbeKind = "argument"
	// ProbeAsync: the method Member of Name returns a Promise.
	ProbeAsync ProbeKind = "async"
	// ProbeReturns: the return type of the method Member of Name mentions Type.
	ProbeReturns ProbeKind = "returns"
	// ProbeRecord: the map of persisted record types, Name, has the key Member.
	ProbeRecord ProbeKind = "record"
	// ProbeService: the Context of Side has the key Service, which Specifier declares.
	ProbeService ProbeKind = "service"
	// ProbeDependency: the package Specifier has Name under "dependencies".
	ProbeDependency ProbeKind = "dependency"
)

// The sides of the Harness, each with a Context of its own.
const (
	Host   = "host"
	Client = "client"
)

// A Probe is one declaration to look for. Its kind says which fields count.
type Probe struct {
	Kind ProbeKind `json:"kind"`
	// Specifier is a package name, with a subpath if there is one.
	Specifier string `json:"specifier"`
	Name      string `json:"name,omitempty"`
	Member    string `json:"member,omitempty"`
	Type      string `json:"type,omitempty"`
	// Service and Side are set wherever projects reach Name as ctx.<Service>.
	// One key can mean different types on the [Host] and on the [Client].
	Service string `json:"service,omitempty"`
	Side    string `json:"side,omitempty"`
	// Tag is the "type" string by which projects recognize a value of type Name.
	Tag string `json:"tag,omitempty"`
}

// String says what the probe looks for.
func (p Probe) String() string {
	switch p.Kind {
	case ProbePackage, ProbeSubpath:
		return fmt.Sprintf("%s %s", p.Kind, p.Specifier)
	case ProbeMember:
		return fmt.Sprintf("%s.%s in %s", p.Name, p.Member, p.Specifier)
	case ProbeArgument:
		return fmt.Sprintf("%s of %s in %s", p.Member, p.Name, p.Specifier)
	case ProbeAsync, ProbeReturns:
		return fmt.Sprintf("%s.%s returning %s in %s", p.Name, p.Member, cmp.Or(p.Type, "a Promise"), p.Specifier)
	case ProbeRecord:
		return fmt.Sprintf("key %q of %s in %s", p.Member, p.Name, p.Specifier)
	case ProbeService:
		return fmt.Sprintf("%s service ctx.%s", p.Side, p.Service)
	case ProbeDependency:
		return fmt.Sprintf("dependency %s of %s", p.Name, p.Specifier)
	default:
		return fmt.Sprintf("%s in %s", p.Name, p.Specifier)
	}
}

// Evaluate runs each of c's probes and returns the fact that they add up to:
// present if all are, absent if all are, and else unknown, with the reason.
// Where a package is itself part of c and is absent, so is all that c seeks in it.
func (c Capability) Evaluate(run func(Probe) Fact) Fact {
	var fact Fact
	var reason string
	byState := map[State][]string{}
	missing := map[string]bool{}
	for _, probe := range c.Probes {
		result := Fact{State: Absent}
		if !missing[probe.Specifier] {
			result = run(probe)
		}
		missing[probe.Specifier] = missing[probe.Specifier] || probe.Kind == ProbePackage && result.State == Absent
		byState[result.State] = append(byState[result.State], probe.String())
		fact.Evidence = append(fact.Evidence, result.Evidence...)
		if result.State == Unknown {
			reason = cmp.Or(reason, result.Reason, "cannot read "+probe.String())
		} else if len(c.Probes) == 1 {
			fact.Number, fact.Numbers = result.Number, result.Numbers
		}
	}
	fact.Evidence = lists.SortedSet(fact.Evidence)
	switch len(c.Probes) {
	case len(byState[Present]):
		fact.State = Present
	case len(byState[Absent]):
		fact.State = Absent
	default:
		fact.Reason = cmp.Or(reason, "only partly there; missing: "+strings.Join(byState[Absent], "; "))
	}
	return fact
}
