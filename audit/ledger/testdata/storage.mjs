// Answers questions about stored data with the release's own storage, each in a folder of its own.
import { globSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

export default async function (_, load, questions) {
  const { Context } = await load('cordis')
  const { defineDomain } = await load('dsh-storage-domain')

  // Starts the storage, and any further packages, over a new folder that has those files.
  async function storageWith(files, more = {}) {
    const ctx = new Context(), root = mkdtempSync('storage')
    for (const [name, value] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true })
      writeFileSync(join(root, name), JSON.stringify(value))
    }
    for (const [name, config] of Object.entries({ storage: {}, 'storage-json': { root }, 'storage-domain': { backend: 'json' }, ...more })) {
      const module = await load('dsh-' + name)
      await ctx.plugin(module.default ?? module, config)
    }
    return { ctx, root }
  }
  const perRecord = (version, record) => ({ 'unit/rows/a.json': { version, record } })
  const whole = (version, record) => ({ 'unit.json': { unit: { name: 'unit', version }, global: null, tables: { rows: { a: record } } } })
  const schema = { parse: value => value.toUpperCase() }
  const open = (ctx, spec) => ctx.storageDomain.open({ name: 'unit', tables: { rows: { valueSchema: schema } }, ...spec })
  const unless = (code, answer) => error => {
    if (error.code !== code) throw error
    return answer
  }
  const yesIf = test => (test ? 'yes' : 'no')

  async function cacheWith(version, identity) {
    const { ctx } = await storageWith({ 'session_projcache/sessions/a.json': { version, record: { identity: { createdAt: 1, ...identity }, rows: {} } } },
      { session: {}, 'session-projection': {}, 'session-projection-cache': { writeEveryEvents: 1, writeIntervalMs: 1 } })
    return wanted => yesIf(ctx.sessionProjectionCache.recordFor('a', { createdAt: 1, ...wanted }))
  }
  const unseeded = { isSeeded: false, inheritedEventCount: 0 }

  const methods = {
    async Readable({ layout, bootstrap, version, compatibleVersions, stored }) {
      const { ctx } = await storageWith((layout === 'single' || bootstrap ? whole : perRecord)(stored, 'text'))
      return open(ctx, { layout, version, compatibleVersions }).then(domain => yesIf(domain.table('rows').size), unless('version-mismatch', 'no'))
    },
    ValidCompatibleVersions(unit) {
      try {
        return yesIf(defineDomain({ name: 'unit', tables: {}, ...unit }))
      } catch (error) {
        return /compatibleVersions/.test(error.message) ? 'no' : error.message
      }
    },
    async OnInvalidRecord({ Global, BackupAndSkip, BackendBacksUp }) {
      const files = BackendBacksUp ? perRecord(1, Global ? 'text' : 0) : whole(1, Global ? 'text' : 0)
      if (Global && BackendBacksUp) files['unit/global.json'] = { version: 1, record: 0 }
      else if (Global) files['unit.json'].global = 0
      const { ctx, root } = await storageWith(files)
      const spec = { version: 1, layout: BackendBacksUp ? 'per-record' : 'single', global: { schema }, invalidRecords: BackupAndSkip ? 'backup-and-skip' : undefined }
      const skipped = () => (globSync(root + '/unit/rows/a.json.bak.*').length ? 'backed up and skipped' : 'lost')
      return open(ctx, spec).then(skipped, unless('invalid-record', 'open rejected'))
    },
    ProjectionCacheReadable: async version => (await cacheWith(version, unseeded))(unseeded),
    SameLineage: async ({ stored, wanted }) => (await cacheWith(5, stored))(wanted),
  }
  const answers = []
  for (const { Method, Args } of questions) answers.push(await methods[Method](Args))
  return answers
}
