package harness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/audit/internal/audittest"
	"github.com/dshlock/dshlock/audit/internal/harness"
	"github.com/dshlock/dshlock/internal/files/textfile"
	"github.com/dshlock/dshlock/internal/git/gittest"
)

func TestDoc(t *testing.T) {
	const file = "packages/x/data/src/index.ts"
	s, err := harness.NewReader(nil).Open(t.Context(), gittest.Commit(t, audittest.Harness(gittest.Files{file: `/** Of the file. */
/**
 * Counts {@link Thing}s.
 *
 * @param a - the first.
 */` + "\r\n" + `export class Counter {
  /** Adds one. **/
  @Remote({ name: 'x' }) @trace.calls()
  async add(a: string) { return '/** No comment. */' }
  // Not for users.
  bare: 1
  'a/b': {
    /** Inside. */
    add: 1
  }
}
`})))
	require.NoError(t, err)
	class, ok := s.DeclAt(textfile.Place{File: file, Line: 7})
	require.True(t, ok)
	assert.Equal(t, "Counts Things.\n\n@param a - the first.", s.Doc(class))
	members := s.Members(s.Resolve(class, "Counter"))
	assert.Equal(t, "Adds one.", s.Doc(members.Get("add").Decls[0]))
	assert.Empty(t, s.Doc(members.Get("bare").Decls[0]))
	assert.Equal(t, "Inside.", s.Doc(members.Get("a/b").Decls[0].Held().Members().Get("add").Decls[0].(harness.Decl)))
}
