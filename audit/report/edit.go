package report

// An Edit replaces the bytes of a file from Start up to, but not including, End.
// Both count the file as it is stored, with its byte order mark.
type Edit struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Text goes in their place, in the file's own encoding.
	Text string `json:"text"`
	// Old is the text that it replaces, and At is where that stands.
	Old string `json:"-"`
	At  Site   `json:"-"`
}

// Fixed says which edits were made before the project was judged again.
type Fixed struct {
	Edits []Edit `json:"edits"`
	// Install is the command that brings the lockfile into step, or "" if no manifest changed.
	Install string `json:"install,omitempty"`
	// Then says what is left to do, in order.
	Then []Text `json:"then"`
}

// Edits returns the edits of the findings that are not waived. Findings that
// are mended together carry the same edits, which are listed once.
func (r *Report) Edits() (edits []Edit) {
	seen := map[Edit]bool{}
	for _, f := range r.Findings {
		for _, e := range f.Edits {
			if f.Waived == "" && !seen[e] {
				seen[e], edits = true, append(edits, e)
			}
		}
	}
	return edits
}
