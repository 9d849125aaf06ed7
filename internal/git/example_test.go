package git_test

import (
	"fmt"

	"github.com/dshlock/dshlock/internal/git"
)

func ExampleOpen() {
	repo, err := git.Open("../deepseek-harness")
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
	fmt.Println(git.Redact(url))
	fmt.Println(git.Canonical(url))
	// Output:
	// https://github.com/deepseek-ai/deepseek-harness.git
	// github.com/deepseek-ai/deepseek-harness
}
