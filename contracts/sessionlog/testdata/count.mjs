// Reads a log with the Harness's own loader, and prints how many records it has.
// Usage: node count.mjs HARNESS LOG
import { storageOf } from './harness.mjs'

const { storage, id } = await storageOf(process.argv[3])
console.log((await storage.readFrom(id, 0)).events.length)
