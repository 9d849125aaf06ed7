package ts_test

import (
	"strings"
	"testing"

	"github.com/dshlock/dshlock/audit/internal/ts"
)

func FuzzRead(f *testing.F) {
	f.Add(importsText, false)
	f.Add("x = <A.B<T> a='b' {...c}>d{`${/e/}`}</A.B>; f = <T,>(g) => g", true)
	for text := range declarations {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, jsx bool) {
		name := "a.ts"
		if jsx {
			name += "x"
		}
		file, err := ts.Tokenize(name, []byte(text))
		if err != nil {
			return
		}
		end := int32(0)
		for i, token := range file.Tokens {
			if token.Start < end || token.End <= token.Start || file.Match(file.Match(i)) != i {
				t.Fatalf("token %d overlaps, is empty or has no partner: %+v", i, token)
			}
			if end = token.End; i > 60 {
				continue
			}
			if file.ExpressionEnd(i) < i || file.TypeEnd(i) < i {
				t.Fatalf("what starts at token %d ends before it", i)
			}
			for _, item := range file.List(i) {
				value := file.ValueOf(item)
				_ = value.String()
			}
			file.TypeAt(i)
			outline(file.DeclsAt(i))
		}
		if m, err := file.Module(); err == nil {
			ts.ParseType(outline(m.Decls))
		}
	})
}

// BenchmarkRepeats shows that text made to cause backtracking is still read in linear time.
func BenchmarkRepeats(b *testing.B) {
	for _, unit := range []string{"a<", "a<b,", "!", "<T>(a)=>", "of ", "a as ", "/**/", "function f(a);", "a.", "(a)"} {
		text := []byte("export const x = " + strings.Repeat(unit, 100_000) + "a")
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if f, err := ts.Tokenize("a.tsx", text); err == nil {
					_, _ = f.Module()
					f.Release()
				}
			}
		})
	}
}
