package compat_test

import (
	"context"
	"fmt"

	"github.com/dshlock/dshlock/audit/compat"
	"github.com/dshlock/dshlock/audit/ledger"
	"github.com/dshlock/dshlock/audit/usage"
	"github.com/dshlock/dshlock/lock/cache"
	"github.com/dshlock/dshlock/lock/project"
	"github.com/dshlock/dshlock/lock/source"
)

func ExampleRun() {
	dir, err := project.Open(".")
	if err != nil {
		panic(err)
	}
	defer dir.Close()
	harness, err := source.Open("../deepseek-harness")
	if err != nil {
		panic(err)
	}
	defer harness.Close()
	options := compat.Options{Project: dir, Cache: cache.Open()}
	if options.From, err = harness.Commit("dsh-v0.1.0-rc.7"); err != nil {
		panic(err)
	}
	if options.To, err = harness.Commit("dsh-v0.1.0-rc.8"); err != nil {
		panic(err)
	}
	r, err := compat.Run(context.Background(), options)
	if err != nil {
		panic(err)
	}
	for _, f := range r.Findings {
		fmt.Printf("%s: %s: %s\n", f.Place, f.Severity, f.Message)
	}
}

func ExampleAgainstLedger() {
	dir, err := project.Open("testdata/plugin")
	if err != nil {
		panic(err)
	}
	defer dir.Close()
	uses, err := usage.Read(context.Background(), dir)
	if err != nil {
		panic(err)
	}
	for _, f := range compat.AgainstLedger(uses, ledger.Baseline()) {
		fmt.Printf("%s: %s\n", f.Place, f.Message)
	}
	// Output:
	// index.js:4: this line relies on "Session handles", which 0.1.2-rc.1 lacks
}
