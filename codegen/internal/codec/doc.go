// Package codec is the code that each generated file of types carries, since that file may import only the
// standard library: mostly a JSON codec. It is a package so that it is compiled, linted and tested like other code.
//
// Package encoding/json would not do: it drops unknown keys, takes a missing key for zero, matches keys
// in any letter case, replaces half a surrogate pair, and scans a value again for each type around it
// that has methods of its own.
//
// The code lands in its users' packages, so every unexported name in it starts with "dsh", and it needs no more than Go 1.21.
package codec

import "embed"

// Source holds the files to copy.
//
//go:embed plan.go scan.go decode.go object.go encode.go union.go endpoints.go
var Source embed.FS
