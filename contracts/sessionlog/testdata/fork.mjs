// Has the Harness fork a stored Session, and add a record to the fork, whose id is "fork".
// Usage: node fork.mjs HARNESS LOG
import { storageOf } from './harness.mjs'

const { ctx, storage, id } = await storageOf(process.argv[3])
const { meta, events } = await storage.load(id)
const parent = ctx.sessions.create(id, { seed: events, meta: { cwd: meta.cwd } })
const fork = ctx.sessions.fork(parent, undefined, 'fork')
fork.append('turn/start', { turn: 2 })
await ctx.sessions.flush(fork)
