package source_test

import (
	"fmt"

	"github.com/dshlock/dshlock/lock/source"
)

func ExampleOpen() {
	repo, err := source.Open("../deepseek-harness")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer repo.Close()
	commit, err := repo.Commit("dsh-v0.1.2-rc.1")
	if err != nil {
		fmt.Println(err) // names what is missing, and how to get it
		return
	}
	manifest, err := commit.ReadFile("package.json")
	fmt.Println(commit.ID, len(manifest), err)
}

func ExampleRedact() {
	const url = "https://ci:token@github.com/deepseek-ai/deepseek-harness.git"
	fmt.Println(source.Redact(url))
	fmt.Println(source.Canonical(url))
	// Output:
	// https://github.com/deepseek-ai/deepseek-harness.git
	// github.com/deepseek-ai/deepseek-harness
}
