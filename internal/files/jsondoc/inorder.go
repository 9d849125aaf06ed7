package jsondoc

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// InOrder is [Stored] for a file that people arrange: keys keep their order,
// and numbers their spelling.
func InOrder(v *Value) []byte {
	var out bytes.Buffer
	v.encode(jsontext.NewEncoder(&out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)))
	return out.Bytes()
}

// encode cannot fail: a Value is well formed, and the encoder writes to memory.
func (v *Value) encode(e *jsontext.Encoder) {
	switch v.Kind {
	case Null:
		_ = e.WriteToken(jsontext.Null)
	case String:
		_ = e.WriteToken(jsontext.String(v.Text))
	case Array:
		_ = e.WriteToken(jsontext.BeginArray)
		for _, element := range v.Items {
			element.encode(e)
		}
		_ = e.WriteToken(jsontext.EndArray)
	case Object:
		_ = e.WriteToken(jsontext.BeginObject)
		for _, member := range v.Items {
			_ = e.WriteToken(jsontext.String(member.Key))
			member.encode(e)
		}
		_ = e.WriteToken(jsontext.EndObject)
	default:
		_ = e.WriteValue(jsontext.Value(v.Text))
	}
}
