package usage

// Plain JavaScript has no annotations to say what a parameter holds, and code
// may read a variable above the line that sets it. So a pass over a file
// learns what flows where, and if some code needed that, another pass follows.

// maxPasses bounds the passes over one file, and so how many functions in a
// row a value is followed through.
const maxPasses = 4

// A slot is a place of one file that values flow into.
type slot struct {
	// name is a function's, a variable's or a field's. A method's starts with a dot.
	name string
	// index is a parameter's, or one of the constants below.
	index int
	// at is the token that declares a variable, or starts the class of a field.
	at int
}

const (
	resultSlot   = -1
	variableSlot = -2
)

// A flow holds what the passes over one file have learned.
type flow struct {
	values map[slot]*value
	// asked holds the slots that this pass read while they were empty.
	asked map[slot]bool
	// bodies holds where the function with each name starts, or -1 if there are several.
	bodies map[string]int
	// again says that a slot was filled after this pass had asked for it.
	again bool
}

func newFlow() *flow {
	return &flow{values: map[slot]*value{}, asked: map[slot]bool{}, bodies: map[string]int{}}
}

// read returns what is known to flow into a slot.
func (f *flow) read(from slot) *value {
	if from.name == "" || from.index != variableSlot && f.bodies[from.name] < 0 {
		return nil
	}
	v := f.values[from]
	if v == nil {
		f.asked[from] = true
	}
	return v
}

// learn keeps the first Harness value that flows into a slot.
func (f *flow) learn(into slot, v *value) {
	if into.name != "" && (v.is(refKind) || v.is(contextKind) && v.guess == nil) && f.values[into] == nil {
		f.values[into], f.again = v, f.again || f.asked[into]
	}
}

// define notes that a function with that name starts at token i.
func (f *flow) define(name string, i int) {
	if at, ok := f.bodies[name]; ok && at != i {
		i = -1
	}
	f.bodies[name] = i
}

// calleeName returns the name under which the file may define what is called at
// open, or "".
func (s *scanner) calleeName(open int) string {
	switch {
	case !s.IsProperty(open - 1):
		return s.Text(open - 1)
	case s.Is(open-3, "this"):
		return "." + s.Text(open-1)
	}
	return ""
}
