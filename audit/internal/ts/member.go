package ts

import "slices"

// modifierFlags has the flag that each word sets.
var modifierFlags = map[string]Flags{
	"declare": Ambient, "abstract": Abstract, "static": Static, "readonly": Readonly, "async": Async, "private": Private, "protected": Protected,
}

// modifiers reads the decorators and modifiers of a member or a parameter. A word is a modifier only
// where a name follows it.
func (r *reader) modifiers(i int) (Flags, int) {
	var flags Flags
	for i = r.decorators(i); r.Kind(i) == Name; i++ {
		word, c := r.Text(i), r.char(i+1)
		if r.Kind(i+1) == Punct && c != '[' && c != '*' && c != '{' || !r.sameLine(i+1) && word != "static" {
			break
		}
		flag := modifierFlags[word]
		if flag == 0 && word != "public" && word != "override" && word != "accessor" {
			break
		}
		flags |= flag
	}
	return flags, i
}

// members reads the body of a class, an interface or an object type.
func (r *reader) members(open int) []Decl {
	members := r.roomFor(open+1, r.Match(open))
	var accessors map[string]int
	for i, last := open+1, r.Match(open); i < last && r.err == nil; {
		if r.char(i) == ';' || r.char(i) == ',' {
			i++
			continue
		}
		var d Decl
		if d.Flags, i = r.modifiers(i); r.char(i) == '{' && d.Has(Static) {
			i = r.Next(i)
			continue
		}
		hidden := r.Kind(i) == Name && r.Text(i)[0] == '#'
		i = r.member(&d, i, &members)
		switch first, paired := accessors[d.Name]; {
		case hidden || d.Has(accessor) && d.Name != "" && d.Name[0] == '#':
		case !d.Has(accessor):
			members = appendDecl(members, d)
		case paired && members[first].Has(Static) == d.Has(Static):
			if members[first].Flags &^= Readonly; d.Has(Readonly) && d.Type != "" {
				members[first].Type = d.Type
			}
		default:
			if accessors == nil {
				accessors = map[string]int{}
			}
			accessors[d.Name], members = len(members), append(members, d)
		}
	}
	return nilIfEmpty(members)
}

func nilIfEmpty(decls []Decl) []Decl {
	if len(decls) == 0 {
		return nil
	}
	return decls
}

// roomFor returns an empty list with room for about as many declarations as stand from i up to end.
// A declaration is large, and to grow such lists took a tenth of all that reading a commit allocates.
func (r *reader) roomFor(i, end int) []Decl {
	count := 0
	for first := i; i < end; i = r.Next(i) {
		if (i == first || r.Tokens[i].Newline || r.char(i-1) == ';') && r.Kind(i) != Punct && !r.Is(i, "import") {
			count++
		}
	}
	return slices.Grow([]Decl(nil), count)
}

// member reads one member after its modifiers. A constructor adds its parameter properties to members.
func (r *reader) member(d *Decl, i int, members *[]Decl) int {
	getter := r.Is(i, "get")
	if (getter || r.Is(i, "set")) && (r.Kind(i+1) != Punct || r.char(i+1) == '[') && r.char(r.Next(i+1)) == '(' {
		d.Flags, i = d.Flags|accessor, i+1
	} else if r.char(i) == '*' {
		d.Flags, i = d.Flags&^Async, i+1
	}
	d.Kind, d.Line = Method, r.Line(i)
	switch c, kind := r.char(i), r.Kind(i); {
	case c == '(' || c == '<':
		d.Kind = CallSignature
		return r.function(d, i)
	case c == '[':
		if d.Name, d.Flags = r.Format(i, r.Next(i)), d.Flags|Computed; r.char(i+2) == ':' {
			d.Kind = IndexSignature
			return r.typeAndInitializer(d, r.Next(i))
		} else if r.Kind(i+1) == String && r.Match(i) == i+2 {
			d.Name, d.Flags = r.Value(i+1), d.Flags&^Computed
		}
	case kind == Name || kind == String || kind == Number:
		d.Name = r.Value(i)
	default:
		return r.expected(i, "a member")
	}
	if i = r.Next(i); r.char(i) == '?' {
		d.Flags, i = d.Flags|Optional, i+1
	}
	if r.char(i) != '(' && r.char(i) != '<' {
		d.Kind = Property
		return r.typeAndInitializer(d, i)
	}
	end := r.function(d, i)
	switch {
	case d.Has(accessor):
		if d.Kind, d.Type = Property, d.Returns; getter {
			d.Flags |= Readonly
		} else if len(d.Params) > 0 {
			d.Type = d.Params[0].Type
		}
		d.Flags, d.Params, d.Returns = d.Flags&^Callable, nil, ""
	case d.Name == "constructor":
		// The properties go first, which would part overloads from their implementation.
		d.Kind = Constructor
		at := len(*members)
		for at > 0 && (*members)[at-1].Kind == Constructor {
			at--
		}
		if d.Has(hasBody) {
			*members = slices.Insert(*members, at, r.parameterProperties(i)...)
		}
	case d.Name == "new" && !d.Has(hasBody|Optional):
		d.Kind, d.Name = Constructor, "constructor"
	}
	return end
}

func (r *reader) parameterProperties(open int) []Decl {
	var properties []Decl
	r.eachParam(open, func(start int, p Param) {
		if flags, name := r.modifiers(start); name > r.decorators(start) {
			if r.char(name+1) == '?' {
				flags |= Optional
			}
			properties = append(properties, Decl{Kind: Property, Flags: flags, Name: p.Name, Line: r.Line(name), Type: p.Type})
		}
	})
	return properties
}
