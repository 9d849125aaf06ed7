package tsconfig

import "testing"

func FuzzParseTSConfig(f *testing.F) {
	f.Add("{ // a\n\"b\": [1, /* c */], }")
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := parse("tsconfig.json", []byte(text)); (config == nil) == (err == nil) {
			t.Fatalf("got %v and %v", config, err)
		}
	})
}
