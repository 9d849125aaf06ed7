// Loads the published Harness's own Session storage from the folder that the first argument names.
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

const { resolve } = createRequire(join(process.argv[2], 'package.json'))
const load = name => import(pathToFileURL(resolve(`@deepseek-ai/${name}`)))
const { Context } = await load('cordis')
const { default: Persistence } = await load('dsh-session-persistence-jsonl')
export const session = await load('dsh-session')

// Returns the storage that holds a log, and the id of its Session.
export async function storageOf(log) {
  const ctx = new Context()
  await ctx.plugin(session.default)
  await ctx.plugin(Persistence, { root: dirname(dirname(dirname(log))), compression: log.endsWith('.zstd') ? 'zstd' : 'none' })
  return { ctx, storage: ctx.sessionPersistence, id: basename(dirname(log)) }
}
