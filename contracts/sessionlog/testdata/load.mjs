// Prints, as JSON, what the Harness's own loader makes of each log.
// Usage: node load.mjs HARNESS LOG...
import { storageOf } from './harness.mjs'

const results = []
for (const log of process.argv.slice(3)) {
  const { storage, id } = await storageOf(log)
  try {
    const { events, tornMarker } = await storage.loadStored(id)
    results.push({ events, torn: tornMarker !== undefined })
  } catch (error) {
    results.push({ error: error.message })
  }
}
console.log(JSON.stringify(results))
