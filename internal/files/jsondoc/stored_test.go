package jsondoc_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/dshlock/dshlock/internal/files/jsondoc"
)

func restore(t *testing.T, text string) string {
	t.Helper()
	value, err := jsondoc.ParseLenient("a.json", []byte(text))
	require.NoError(t, err)
	return string(jsondoc.Stored(value))
}

func TestStoredForm(t *testing.T) {
	assert.Equal(t, `{
  "2": 1,
  "10": "<&>",
  "_": [],
  "01": {},
  "4294967295": null,
  "a": [
    0,
    1e+21,
    1e-7
  ],
  "A": "\u001f\"é",
  "b": true
}
`, restore(t, `{"b":true,"A":"\u001F\"\u00e9","a":[-0,1000000000000000000000,0.0000001],"4294967295":1e999,"01":{},"_":[],"10":"<&>","2":1.0}`))
}

// askNode returns what the body of a JavaScript function returns for an input.
func askNode(t *testing.T, body, input string) []byte {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("needs node on PATH")
	}
	if exec.CommandContext(t.Context(), "node", "-e", `process.exit('\u201d'.localeCompare('"', 'en', {sensitivity: 'base'}))`).Run() != nil {
		t.Skip("needs a newer node: this one's ICU has the old order of quotes")
	}
	cmd := exec.CommandContext(t.Context(), "node", "-e",
		"process.stdout.write((input => {"+body+"})(JSON.parse(require('fs').readFileSync(0, 'utf8'))))")
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &said
	out, err := cmd.Output()
	require.NoError(t, err, said.String())
	return out
}

// alphabets are what names are made of. Small ones make near ties likely.
func alphabets() map[string]string {
	var ascii []byte
	for c := range byte(128) {
		ascii = append(ascii, c)
	}
	return map[string]string{
		"ASCII":       string(ascii),
		"case":        "aAbB",
		"specifiers":  "@/.-_*aZ019",
		"accents":     "aAáÁàäåæbcçeéÉèêñnoöøœsßuüzž-\u0301",
		"alphabets":   "aZαβΩωабЯяёאב١ก",
		"East Asian":  "a中文技能あアかガ한글ａ１",
		"punctuation": "a_-–—…«»·€£©°±×→、。\u00a0\u200b",
		"quotes":      "aAé'\"‘’‚‛“”„‟(«",
	}
}

func randomWords(alphabet string, n int) []string {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune(alphabet)
	words := make([]string, n)
	for i := range words {
		for range random.IntN(5) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	return words
}

func TestCompareAgreesWithNode(t *testing.T) {
	for name, alphabet := range alphabets() {
		t.Run(name, func(t *testing.T) {
			words := randomWords(alphabet, 3000)
			input, err := json.Marshal(words)
			require.NoError(t, err)
			var want []string
			require.NoError(t, json.Unmarshal(askNode(t, "return JSON.stringify(input.sort((a, b) => a.localeCompare(b, 'en')))", string(input)), &want))
			slices.SortStableFunc(words, jsondoc.Compare)
			for i := range want {
				require.Equal(t, want[i], words[i], "word %d", i)
			}
		})
	}
}

func TestStoredAgreesWithNode(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := strings.Fields(`0 -0 -0.0 1.0 1E3 100000000000000000000 1e21 123456789012345678901234 0.000001 0.0000001 1.5e-7 5e-324 1e-999
		1e999 -1e999 9007199254740993 0.30000000000000004 "\u2028\u2029\u007f\/" "\ud83d\ude00" [] {} [[]] [{}] null`)
	for range 500 {
		values = append(values,
			strconv.FormatFloat(math.Float64frombits(random.Uint64()>>2), 'e', -1, 64),
			fmt.Sprintf("%de%d", random.IntN(2000)-1000, random.IntN(60)-30))
	}
	for _, alphabet := range alphabets() {
		var members []string
		for _, key := range append(randomWords(alphabet, 200), "0", "00", "7", "-1", "1.5", "4294967294", "4294967295", "__proto__") {
			quoted, err := json.Marshal(key)
			require.NoError(t, err)
			members = append(members, fmt.Sprintf("%s:%[1]s", quoted))
		}
		values = append(values, "{"+strings.Join(members, ",")+"}")
	}
	input := "[" + strings.Join(values, ",") + "]"
	want := askNode(t, `
		const inOrder = (_, v) => v?.constructor !== Object ? v :
			Object.fromEntries(Object.keys(v).sort(new Intl.Collator('en').compare).map(key => [key, v[key]]))
		return JSON.stringify(input, inOrder, 2) + '\n'`, input)
	assert.Equal(t, string(want), restore(t, input))
}

// FuzzCompare holds the short cut for ASCII to the collator's answers.
func FuzzCompare(f *testing.F) {
	for _, alphabet := range alphabets() {
		for pair := range slices.Chunk(randomWords(alphabet, 20), 2) {
			f.Add(pair[0], pair[1])
		}
	}
	collator := collate.New(language.English)
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.ContainsAny(a+b, "‘’‚‛“”„‟") {
			t.Skip("the collator has the old order of quotes")
		}
		assert.Equal(t, collator.CompareString(a, b), jsondoc.Compare(a, b))
	})
}

func BenchmarkStored(b *testing.B) {
	object := &jsondoc.Value{Kind: jsondoc.Object}
	for _, word := range randomWords(alphabets()["specifiers"], 1000) {
		object.Set("@deepseek-ai/dsh-"+word, "workspace:^")
	}
	b.ReportAllocs()
	for b.Loop() {
		jsondoc.Stored(object)
	}
}
