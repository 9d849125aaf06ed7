package usage

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dshlock/dshlock/audit/tsread"
)

// A module is the top-level names of one code file. It is read when it is
// scanned, or when another file first asks for one of its names.
type module struct {
	reader *reader
	file   *File

	once    sync.Once
	decls   map[string][]*tsread.Decl
	imports map[string]origin
	// exports holds the names exported by a list; stars, the modules of "export *".
	exports map[string]origin
	stars   []string
	// types holds what typeOn has parsed.
	types sync.Map
}

// An origin is a name in another module or, where from is empty, in this one.
type origin struct{ from, name string }

// A symbol is what a name stands for: declarations of the project, or an
// export of a module outside it.
type symbol struct {
	module *module
	decls  []*tsread.Decl
	origin
}

// load indexes parsed or, given nil, what the file holds. A file that cannot
// be read has no names; if it can hold uses, its own scan reports that.
func (m *module) load(parsed *tsread.Module) {
	m.once.Do(func() {
		if parsed == nil {
			parsed = m.parse()
		}
		m.index(parsed)
	})
}

func (m *module) parse() *tsread.Module {
	if text, err := m.reader.dir.ReadText(m.file.Name); err == nil {
		if tokens, err := tsread.Tokenize(m.file.Name, text); err == nil {
			defer tokens.Release()
			if parsed, err := tokens.Module(); err == nil {
				return parsed
			}
		}
	}
	return &tsread.Module{}
}

func (m *module) index(parsed *tsread.Module) {
	m.decls, m.imports, m.exports = map[string][]*tsread.Decl{}, map[string]origin{}, map[string]origin{}
	for _, whole := range parsed.Decls {
		decl := slim(whole)
		if decl == nil {
			continue
		}
		if m.decls[decl.Name] = append(m.decls[decl.Name], decl); decl.Has(tsread.Default) {
			m.exports["default"] = origin{name: decl.Name}
		}
	}
	for _, binding := range parsed.Exports {
		m.exports[binding.As] = origin{name: binding.Name}
	}
	for _, imp := range parsed.Imports {
		for _, binding := range imp.Names {
			switch from := (origin{imp.From, binding.Name}); {
			case !imp.Reexport:
				m.imports[binding.As] = from
			case binding.As == "*":
				m.stars = append(m.stars, imp.From)
			default:
				m.exports[binding.As] = from
			}
		}
	}
}

// slim returns what other code can learn from a declaration, or nil if that is
// nothing. Every module stays in memory, so the rest is dropped.
func slim(d tsread.Decl) *tsread.Decl {
	if d.Value != nil && d.Value.Kind != tsread.StringValue && (d.Value.Kind != tsread.ArrayValue || len(d.Value.Items) > maxEntries) {
		d.Value = nil
	}
	switch d.Params, d.Body = nil, nil; d.Kind {
	case tsread.Class:
		members := d.Members
		d.Members = nil
		for _, member := range members {
			if kept := slim(member); kept != nil && !kept.Has(tsread.Private) {
				d.Members = append(d.Members, *kept)
			}
		}
	case tsread.Interface, tsread.Alias:
		d.Members = slices.Clone(d.Members)
	default:
		// A type with no capital letter, such as "string[]", leads nowhere.
		if types := d.Type + d.Returns; d.Value == nil && strings.ToLower(types) == types {
			return nil
		}
	}
	return &d
}

// find returns what a name means at the top of m; it is zero for an unknown name.
func (m *module) find(name string) symbol { return (&search{}).local(m, name) }

// A search follows one name through imports and re-exports.
type search struct{ seen map[export]bool }

type export struct {
	module *module
	name   string
}

func (s *search) local(m *module, name string) symbol {
	if decls := m.decls[name]; decls != nil {
		return symbol{module: m, decls: decls}
	}
	if from, ok := m.imports[name]; ok && from.from != "" {
		return s.follow(m, from)
	}
	return symbol{}
}

func (s *search) follow(m *module, from origin) symbol {
	if from.from == "" {
		return s.local(m, from.name)
	}
	if !strings.HasPrefix(from.from, ".") {
		return symbol{origin: from}
	}
	target := m.reader.modules[m.reader.resolve(path.Join(path.Dir(m.file.Name), from.from))]
	if target == nil || s.seen[export{target, from.name}] {
		return symbol{}
	}
	if s.seen == nil {
		s.seen = map[export]bool{}
	}
	s.seen[export{target, from.name}] = true
	return s.exported(target, from.name)
}

func (s *search) exported(m *module, name string) symbol {
	m.load(nil)
	if from, ok := m.exports[name]; ok {
		return s.follow(m, from)
	}
	if decls := m.decls[name]; decls != nil {
		return symbol{module: m, decls: decls}
	}
	// Which names "export *" takes from a package is not known here, so the
	// project's own files are asked first.
	var outside symbol
	for _, star := range m.stars {
		if found := s.follow(m, origin{star, name}); found.module != nil {
			return found
		} else if outside.from == "" {
			outside = found
		}
	}
	return outside
}
