// Prints, as JSON, what the published Harness's own loader makes of each log.
// Usage: node load.mjs HARNESS_FOLDER LOG...
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

const [harness, ...logs] = process.argv.slice(2)
const { resolve } = createRequire(join(harness, 'package.json'))
const load = name => import(pathToFileURL(resolve(`@deepseek-ai/${name}`)))
const { Context } = await load('cordis')
const { default: Sessions } = await load('dsh-session')
const { default: Persistence } = await load('dsh-session-persistence-jsonl')

const results = []
for (const log of logs) {
  const ctx = new Context()
  await ctx.plugin(Sessions)
  await ctx.plugin(Persistence, { root: dirname(dirname(dirname(log))), compression: log.endsWith('.zstd') ? 'zstd' : 'none' })
  try {
    const { events, tornMarker } = await ctx.sessionPersistence.loadStored(basename(dirname(log)))
    results.push({ events, torn: tornMarker !== undefined })
  } catch (error) {
    results.push({ error: error.message })
  }
}
console.log(JSON.stringify(results))
