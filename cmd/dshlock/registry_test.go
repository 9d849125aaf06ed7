package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dshlock/dshlock/audit"
)

// registry CATALOG [FAULT...] points npm at a registry on loopback that has all
// that the catalog's Tool needs. A fault is the name of a package that it
// lacks, "locked" for one that wants a login, or "down".
func registry(ts *testscript.TestScript, _ bool, args []string) {
	var catalog audit.Catalog
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &catalog))
	published := map[string]string{}
	for _, p := range catalog.Packages {
		published[p.Name] = p.Version
	}
	for _, requirement := range catalog.Capabilities.Tool.ExternalRequirements {
		published[requirement.Name] = strings.TrimLeft(requirement.Ranges[0], "^~")
	}
	faults := args[1:]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		switch version := published[name]; {
		case slices.Contains(faults, "locked"):
			http.Error(w, "{}", http.StatusUnauthorized)
		case version == "" || slices.Contains(faults, name):
			http.Error(w, "{}", http.StatusNotFound)
		default:
			_ = json.NewEncoder(w).Encode(map[string]any{
				"name": name, "dist-tags": map[string]string{"latest": version},
				"versions": map[string]any{version: map[string]string{"name": name, "version": version}},
			})
		}
	}))
	if slices.Contains(faults, "down") {
		server.Close()
	}
	ts.Defer(server.Close)
	ts.Setenv("npm_config_registry", server.URL)
}
