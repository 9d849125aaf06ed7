package codec

import (
	"fmt"
	"reflect"
)

// dshWhich returns the name of the field that is set in a union, or "".
func dshWhich(union any) string {
	v := reflect.ValueOf(union)
	for i := 0; i < v.NumField(); i++ {
		if !v.Field(i).IsNil() {
			return v.Type().Field(i).Name
		}
	}
	return ""
}

// dshFormat prints a union as its member's name and JSON, unless the program has given it a String method.
func dshFormat(to fmt.State, verb rune, union any) {
	var text string
	if own, ok := union.(fmt.Stringer); ok {
		text = own.String()
	} else if data, err := dshMarshal(union); err != nil {
		text = "(" + err.Error() + ")"
	} else {
		text = dshWhich(union) + "(" + string(data) + ")"
	}
	fmt.Fprintf(to, fmt.FormatString(to, verb), text)
}
