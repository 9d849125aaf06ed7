package usage

import (
	"bytes"

	"github.com/dshlock/dshlock/lock/npm"
)

// mayUseHarness reports, far faster than a scan, whether text can hold a use.
func mayUseHarness(file *File, text []byte) bool {
	if bytes.Contains(text, []byte(npm.Scope)) {
		return true
	}
	if file.Built {
		return false
	}
	for _, sign := range []string{"ctx", "Ctx", "ontext", "inject", "apply", "lots", "$on", "cordis"} {
		if bytes.Contains(text, []byte(sign)) {
			return true
		}
	}
	return file.Side == Client || quotesRecord(text)
}

// quotesRecord reports whether text has a string shaped like a record type: 'word/word'.
func quotesRecord(text []byte) bool {
	for at := 0; ; at++ {
		slash := bytes.IndexByte(text[at:], '/')
		if slash < 0 {
			return false
		}
		at += slash
		start := at
		for start > 0 && isRecordByte(text[start-1]) {
			start--
		}
		if start > 0 && start < at && bytes.IndexByte([]byte("'\"`"), text[start-1]) >= 0 {
			return true
		}
	}
}

// isRecordName reports whether name is shaped like a record type.
func isRecordName(name string) bool {
	slashes := 0
	for i := range len(name) {
		if name[i] == '/' && i > 0 && i < len(name)-1 {
			slashes++
		} else if !isRecordByte(name[i]) {
			return false
		}
	}
	return slashes > 0
}

func isRecordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_'
}
