package catalog

import (
	"maps"
	"slices"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

var toolRoots = []string{
	"@deepseek-ai/cordis",
	"@deepseek-ai/cordis-plugin-include",
	"@deepseek-ai/cordis-plugin-loader",
	"@deepseek-ai/dsh-llm",
	"@deepseek-ai/dsh-system-prompt",
	"@deepseek-ai/dsh-tools",
}

// Capabilities holds what each kind of plugin needs. Only the Tool is described.
type Capabilities struct {
	Tool Tool `json:"tool"`
}

// A Tool lists the packages that a Tool plugin needs.
type Tool struct {
	// PublicationRoots are those that it imports, and LinkedPackages their folders.
	PublicationRoots []string          `json:"publicationRoots"`
	LinkedPackages   map[string]string `json:"linkedPackages"`
	// PublicationClosure is the roots and the workspace packages that they
	// reach through dependencies, optionalDependencies and peerDependencies.
	PublicationClosure []string `json:"publicationClosure"`
	// ExternalRequirements is what those ask of packages outside the workspace.
	ExternalRequirements []Requirement `json:"externalRequirements"`
}

// A Requirement is every range that is asked of one package.
type Requirement struct {
	Name   string   `json:"name"`
	Ranges []string `json:"ranges"`
}

// MissingRoots lists the roots that the commit lacks. If there is one, no Tool
// can be built on it, whatever becomes of the closure.
func (t Tool) MissingRoots() []string {
	return slices.DeleteFunc(slices.Clone(t.PublicationRoots), func(name string) bool { return t.LinkedPackages[name] != "" })
}

func toolOf(members []*member) Tool {
	tool := Tool{PublicationRoots: slices.Clone(toolRoots), LinkedPackages: map[string]string{}}
	workspace := byName(members)
	var queue []string
	for _, root := range toolRoots {
		if m := workspace[root]; m != nil {
			tool.LinkedPackages[root], queue = m.Path, append(queue, root)
		}
	}
	reached, external := map[string]bool{}, map[string][]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		for _, section := range dependencySections {
			for _, needed := range workspace[queue[0]].kept.Get(section).Members() {
				if workspace[needed.Key] != nil {
					queue = append(queue, needed.Key)
				} else {
					external[needed.Key] = append(external[needed.Key], needed.Text)
				}
			}
		}
	}
	tool.PublicationClosure = slices.SortedFunc(maps.Keys(reached), plainOrder)
	for _, name := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(external))), jsondoc.Compare) {
		slices.SortFunc(external[name], plainOrder)
		tool.ExternalRequirements = append(tool.ExternalRequirements, Requirement{name, slices.Compact(external[name])})
	}
	return tool
}

func byName(members []*member) map[string]*member {
	named := make(map[string]*member, len(members))
	for _, m := range members {
		named[m.Name] = m
	}
	return named
}
