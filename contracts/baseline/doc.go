// Package baseline is the generated contract of the baseline snapshot, with
// the packaged capability document.
//
// It moves with this module's version. A project that must stay on its own
// commit runs "dshlock generate" instead of importing it.
package baseline

//go:generate go run github.com/dshlock/dshlock/cmd/dshlock generate
