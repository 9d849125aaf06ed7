package sessionlog

// A batch ends at this many records, or when they hold this many bytes.
const (
	batchRecords = 2048
	batchBytes   = 256 << 10
)

// A batch is some records, and a position that is not past the record after them.
type batch struct {
	records []Record
	end     position
}

// scanAhead is scan in a goroutine of its own, so that reading the file overlaps
// with the caller's work on the records. The goroutine has ended when it returns.
func (s *scanner) scanAhead(from *position, yield func(Record) bool) (bool, error) {
	var torn bool
	var err error
	batches, stop := make(chan batch, 1), make(chan struct{})
	go func(at position) {
		defer close(batches)
		// While one slice is filled, one waits in the channel and the caller has the third.
		var filling, waiting, taken []Record
		size := 0
		send := func() bool {
			select {
			case batches <- batch{filling, at}:
				clear(taken)
				filling, waiting, taken, size = taken[:0], filling, waiting, 0
				return true
			case <-stop:
				return false
			}
		}
		torn, err = s.scan(&at, func(record Record) bool {
			filling = append(filling, record)
			size += len(record.Type) + len(record.Data) + len(record.SurfaceOp) + 16*len(record.Sources)
			return len(filling) < batchRecords && size < batchBytes || send()
		})
		send()
	}(*from)
	defer func() {
		close(stop)
		for range batches { // Wait for the goroutine, which is using the scanner.
		}
	}()

	for batch := range batches {
		for _, record := range batch.records {
			if !yield(record) {
				return false, nil
			}
		}
		*from = batch.end
	}
	return torn, err
}
