package sessionlog

// A Decoder reads records that come from a running Harness. The zero Decoder is ready.
type Decoder struct{ rows rowDecoder }

// Decode calls each with the record in one row of JSON, or with those of a packed row.
func (d *Decoder) Decode(data []byte, each func(Record)) error {
	row, err := d.rows.decode(data)
	if err == nil {
		row.each(func(record Record) bool { each(record); return true })
	}
	return err
}
