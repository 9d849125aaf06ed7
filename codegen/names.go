package codegen

import (
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dshlock/dshlock/codegen/shape"
)

var words = regexp.MustCompile(`[\p{Lu}\d]+[^\p{Lu}\PL]*\d*|[^\p{Lu}\PL]+\d*`)

// initialisms are the words that Go writes in capitals. Adding one renames what users have generated.
var initialisms = regexp.MustCompile(`^(?i)(acl|acp|api|ascii|cpu|css|dns|eof|fs|guid|html|https?|id|ip|json|llm|lsp|mcp|mime|ok|os|pid|qps|ram|rpc|` +
	`sdk|sla|smtp|sql|ssh|tcp|tls|ttl|udp|ui|uid|uri|url|utf8|uuid|vm|xml|xsrf|xss)$`)

// goName turns a name such as "http-proxy" or "messageIds" into HTTPProxy or MessageIDs.
func goName(text string) string {
	var name strings.Builder
	for _, word := range words.FindAllString(text, -1) {
		first := string([]rune(word)[0])
		switch singular := strings.TrimSuffix(word, "s"); {
		case initialisms.MatchString(word):
			name.WriteString(strings.ToUpper(word))
		case initialisms.MatchString(singular):
			name.WriteString(strings.ToUpper(singular) + "s")
		default:
			name.WriteString(strings.ToUpper(first) + word[len(first):])
		}
	}
	return name.String()
}

// unexported turns a name such as URLPath or MessageID into urlPath or messageID.
func unexported(name string) string {
	letters := []rune(name)
	for i := 0; i < len(letters) && unicode.IsUpper(letters[i]); i++ {
		if i > 0 && i+2 < len(letters) && unicode.IsLower(letters[i+1]) {
			break
		}
		letters[i] = unicode.ToLower(letters[i])
	}
	return string(letters)
}

// A namespace is the names that a package or a struct has given out.
type namespace map[string]bool

// claim returns the first of the names that is free, or else the last with a number, as an exported name.
func (n namespace) claim(names ...string) string {
	var name string
	for _, name = range names {
		if !token.IsExported(name) {
			name = "X" + name
		}
		if !n[name] {
			break
		}
	}
	for stem, i := name, 2; n[name]; i++ {
		name = stem + strconv.Itoa(i)
	}
	n[name] = true
	return name
}

// A declaration identifies a named shape. Brands of one name are one type, wherever they are declared.
type declaration struct {
	name, file string
	kind       shape.Kind
}

func declarationOf(s *shape.Shape) declaration {
	if !s.Literal && (s.Kind == shape.String || s.Kind == shape.Number) {
		return declaration{name: s.Name, kind: s.Kind}
	}
	return declaration{name: s.Name, file: s.File}
}

// nameDeclarations names each declared type that the roots reach. Types that would share a name all get
// their package's before it, so that no name passes from one type to another between commits.
func (g *generator) nameDeclarations(roots []root) {
	var order []declaration
	uses, seen := map[string]int{}, map[*shape.Shape]bool{}
	var visit func(s *shape.Shape)
	visit = func(s *shape.Shape) {
		if s == nil || seen[s] {
			return
		}
		seen[s] = true
		for _, named := range []*shape.Shape{s, s.Core()} {
			if d := declarationOf(named); named.Name != "" {
				if g.sources[d] == nil {
					order = append(order, d)
					uses[goName(d.name)]++
				}
				if g.sources[d] == nil || g.sources[d].File == "" {
					g.sources[d] = named
				}
			}
		}
		for _, part := range s.Parts {
			visit(part)
		}
		for _, f := range s.Fields {
			visit(f.Shape)
		}
		if s.Rest != nil {
			visit(s.Rest.Shape)
		}
	}
	for _, r := range roots {
		visit(r.shape)
	}
	for _, d := range order {
		name := goName(d.name)
		qualified := goName(strings.TrimPrefix(path.Base(g.sources[d].Package), "dsh-")) + name
		switch {
		case g.declared[d] != "":
		case uses[name] > 1:
			g.declared[d] = g.names.claim(qualified)
		default:
			g.declared[d] = g.names.claim(name, qualified)
		}
	}
}
