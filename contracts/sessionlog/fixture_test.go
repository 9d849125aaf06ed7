package sessionlog_test

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/dshlock/dshlock/contracts"
	"github.com/dshlock/dshlock/contracts/sessionlog"
)

// contract returns a contract whose commit writes that format. Migrations came with format 2.
func contract(format int) *contracts.Contract {
	migrations := contracts.Absent
	if format >= 2 {
		migrations = contracts.Present
	}
	return &contracts.Contract{
		Capabilities: map[string]contracts.Fact{
			"session-format-version": {State: contracts.Present, Number: &format},
			"format-migrations":      {State: migrations},
		},
		Rules: []contracts.Rule{contracts.RuleNewerFormatRefused, contracts.RuleOlderFormatsMigrate},
	}
}

// header returns a header line. The members of more start with a comma.
func header(format int, more string) string {
	return fmt.Sprintf(`{"type":"session","version":%d,"id":"s","createdAt":5,"delegationDepth":0%s}`+"\n", format, more)
}

// line returns the line of a record that has no data to speak of.
func line(seq int, recordType string) string {
	return fmt.Sprintf(`{"type":%q,"seq":%d,"time":%d,"data":{}}`+"\n", recordType, seq, 1000+seq)
}

var encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderCRC(true), zstd.WithWindowSize(2<<20))

// frames compresses each text as a frame of its own.
func frames(texts ...string) string {
	var file []byte
	for _, text := range texts {
		file = encoder.EncodeAll([]byte(text), file)
	}
	return string(file)
}

// session returns a new folder with those files, given as names and contents in turn.
func session(t testing.TB, files ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		write(t, filepath.Join(folder, files[i]), files[i+1])
	}
	return folder
}

func write(t testing.TB, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func open(t testing.TB, folder string, format int) *sessionlog.Log {
	log, err := sessionlog.Open(folder, contract(format))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

func collect(records iter.Seq2[sessionlog.Record, error]) (all []sessionlog.Record, err error) {
	for record, err := range records {
		if err != nil {
			return all, err
		}
		all = append(all, record)
	}
	return all, nil
}

func readAll(folder string, format int) (records []sessionlog.Record, torn bool, err error) {
	log, err := sessionlog.Open(folder, contract(format))
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = log.Close() }()
	records, err = collect(log.Records())
	return records, log.Torn(), err
}
