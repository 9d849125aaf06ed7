package spelled

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheFinderAgreesWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		least := gram + random.IntN(10)
		var lines []string
		for range 40 {
			word := make([]byte, least+random.IntN(3))
			for i := range word {
				word[i] = "aaab"[random.IntN(4)]
			}
			lines = append(lines, string(word))
		}
		var terms []Term
		for _, word := range lines[30:] {
			terms = append(terms, Term{word, Word})
		}
		hits := newFinder(terms).find("a.go", []byte(strings.Join(lines, "\n")))
		for _, term := range terms {
			var want, got []int
			for i := range lines {
				if lines[i] == term.Name {
					want = append(want, i+1)
				}
			}
			for _, hit := range hits[term] {
				got = append(got, hit.Line)
			}
			assert.Equal(t, want, got)
		}
	}
}

func TestForms(t *testing.T) {
	for term, c := range map[Term]struct{ yes, no []string }{
		{"a/list", Endpoint}: {
			[]string{`"a/list"`, "`${base}/a/list`", `"/api/a/list?x"`, "f('a',\r\n  'list')", `{namespace: "a", method: "list"}`, `"{\"m\":\"a/list\"}"`},
			[]string{`"b/a/list"`, `"a/list failed"`, `f("b", "list")`, `import "./a/list"`, `"/api/a/list/all"`},
		},
		{"keys.yaml", File}: {
			[]string{`join(home, 'keys.yaml')`, `"$home/.dsh/keys.yaml"`, `"a\\keys.yaml"`},
			[]string{`"my-keys.yaml"`, `"keys.yaml.bak"`, `"see keys.yaml"`},
		},
		{"--no-open", Flag}: {
			[]string{`exec.Command(dshPath, "web", "--no-open")`, `"dsh web --no-open"`},
			[]string{`"vite --no-open"`, `dsh.option('--no-open')`, `"dsh --no-open-tab"`, `"dsh web && vite --no-open"`, `dsh(arg === '--no-open')`},
		},
		{"--json", Flag}: {
			[]string{`['web', '--json']`, "\"$DSH_BIN\" run \\\n  --json"},
			[]string{`dshLog(run('gh', ['--json']))`, `cd dsh-plugin; gh pr view --json`},
		},
		{"card", Class}: {
			[]string{`[class$=_card]`, `"[class*=\"card\"]"`, `.a-3dEf_card`, ` ._card_1ionb_26`},
			[]string{`.card`, `[class*="_cards"]`, `this._card_id`, `self.credit_card`, `[class="card"]`},
		},
		{"DSH_HOME", Word}: {
			[]string{`"http://a" + DSH_HOME`, `glob("a/*") + DSH_HOME + "*/"`, "// it's\nDSH_HOME", "a /* b */ DSH_HOME", "#id { DSH_HOME }"},
			[]string{"a // DSH_HOME", "/**\n * DSH_HOME\n */", "<!-- DSH_HOME -->", "DSH_HOME_2"},
		},
	} {
		for _, text := range slices.Concat(c.yes, c.no) {
			assert.Equal(t, slices.Contains(c.yes, text), len(newFinder([]Term{term}).find("a.kt", []byte(text))[term]) > 0, text)
		}
	}
}
