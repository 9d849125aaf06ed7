package main

import (
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/dshlock/dshlock/audit"
)

// registry returns an npm registry that has all that the Tool needs, according
// to the catalog that is at path when it is first asked.
func registry(path string) http.HandlerFunc {
	published := sync.OnceValues(func() (map[string][]string, error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var catalog audit.Catalog
		if err := json.Unmarshal(text, &catalog); err != nil {
			return nil, err
		}
		ranges := map[string][]string{}
		for _, p := range catalog.Packages {
			ranges[p.Name] = []string{p.Version}
		}
		for _, needed := range catalog.Capabilities.Tool.ExternalRequirements {
			ranges[needed.Name] = needed.Ranges
		}
		return ranges, nil
	})
	return func(w http.ResponseWriter, r *http.Request) {
		ranges, err := published()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		name, versions, latest := r.URL.Path[1:], map[string]any{}, ""
		for _, wanted := range ranges[name] {
			latest, _, _ = strings.Cut(strings.TrimLeft(wanted, "^~>="), " ")
			versions[latest] = map[string]string{"name": name, "version": latest}
		}
		_ = json.MarshalWrite(w, map[string]any{"name": name, "versions": versions, "dist-tags": map[string]string{"latest": latest}})
	}
}
