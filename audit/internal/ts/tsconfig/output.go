package tsconfig

import (
	"cmp"
	"path"
)

// An Output says that a build turns the files of one folder of a package into those of another.
type Output struct{ From, To string }

// CustomaryOutputs returns the folders that packages build into, the more specific ones first.
func CustomaryOutputs() []Output {
	return []Output{{"src", "lib/types"}, {"src", "dist/types"}, {"src", "lib"}, {"src", "dist"}, {"src", "build"}, {"src", "out"}, {"src", "types"}}
}

// NamedOutputs returns the folders that one configuration file names itself. A broken file names none.
func NamedOutputs(name string, text []byte) []Output {
	config, _ := parse(name, text)
	options, outputs := config.Get("compilerOptions"), []Output{}
	for _, key := range []string{"declarationDir", "outDir"} {
		if to := options.Get(key).Str(); to != "" {
			outputs = append(outputs, Output{cmp.Or(options.Get("rootDir").Str(), "src"), path.Clean(to)})
		}
	}
	return outputs
}
