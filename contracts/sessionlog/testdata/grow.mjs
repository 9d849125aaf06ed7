// Repeats the turn of a compressed log until its text has that many bytes, with the Harness's own packing.
// Usage: node grow.mjs HARNESS LOG BYTES
import { appendFileSync } from 'node:fs'
import { constants, zstdCompressSync } from 'node:zlib'
import { session, storageOf } from './harness.mjs'

// The Harness writes a frame every 200 ms, which is this many records from a model that sends 60 pieces a second.
const RECORDS_PER_FRAME = 12

const [log, bytes] = process.argv.slice(3)
const { storage, id } = await storageOf(log)
const { events } = await storage.loadStored(id)
const steps = JSON.stringify(events.filter(event => /^(turn|step|assistant|tool)\//.test(event.type)))

let seq = events.length
for (let turn = 2, size = 0; size < bytes; turn++) {
  const copy = JSON.parse(steps.replaceAll('"call_', `"call_${turn}_`))
  const moved = new Map(copy.map(event => [event.seq, seq++]))
  for (const event of copy) {
    event.seq = moved.get(event.seq)
    event.time += turn * 60_000
    event.data.turn = turn
    if (event.data.message) event.data.message.id += `-${turn}`
    event.sourceEventSeqs &&= event.sourceEventSeqs.map(source => moved.get(source))
  }
  const frames = []
  for (let i = 0; i < copy.length; i += RECORDS_PER_FRAME) {
    const text = Buffer.from(session.packChunkRuns(copy.slice(i, i + RECORDS_PER_FRAME)).map(row => JSON.stringify(row) + '\n').join(''))
    frames.push(zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } }))
    size += text.length
  }
  appendFileSync(log, Buffer.concat(frames))
}
