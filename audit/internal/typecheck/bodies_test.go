package typecheck

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutBodies(t *testing.T) {
	for text, want := range map[string]string{
		"function a(b: B): C<{ d: 1 }> { return e }":            "function a(b: B): C<{ d: 1 }> {}",
		"class A { b(): b is C { return true } c() { d() } }":   "class A { b(): b is C {} c() { d() } }",
		"function a() { return 1 }":                             "",
		"class A { b; constructor() { this.b = 1 } }":           "",
		"function a(): void { void import('./adds') }":          "",
		"const a = b ? c() : { d: 1 }":                          "",
		"function a() { switch (b) { case c(): { return 1 } }}": "",
		"declare function a(): B\n{ var c = 1 }":                "",
	} {
		assert.Equal(t, cmp.Or(want, text), string(withoutBodies("a.ts", []byte(text))))
	}
}
