// Gives what the release's own loader makes of each log. See dshtest.Home.Inside.
import { basename, dirname } from 'node:path'

export default async function (_, load, logs) {
  const { Context } = await load('cordis')
  const jsonl = await load('dsh-session-persistence-jsonl')
  const results = []
  for (const log of logs) {
    const ctx = new Context(), id = basename(dirname(log))
    await ctx.plugin((await load('dsh-session')).default)
    await ctx.plugin(jsonl.default ?? jsonl, { root: dirname(dirname(dirname(log))), compression: log.endsWith('.zstd') ? 'zstd' : 'none' })
    const storage = ctx.sessionPersistence
    try {
      const stored = await (storage.loadStored ?? storage.requireStoredLog).call(storage, id)
      const inherited = stored.inheritedEventCount ?? stored.meta.seedLength ?? 0
      results.push({ events: stored.events, inherited, torn: (stored.tornMarker ?? stored.tornTruncateTo) !== undefined })
    } catch (error) {
      results.push({ error: error.message })
    }
  }
  return results
}
