// Tries each capability that shows at run time, in a home in which one turn has run. A capability with
// a value is that value, and any other is true or false. The input is the ledger's capabilities.
export default async function (ctx, load, capabilities) {
  const loads = name => load(name).catch(error => {
    if (!/^ERR_(MODULE_NOT_FOUND|PACKAGE_PATH_NOT_EXPORTED)$/.test(error.code)) throw error
  })
  // Signs that disagree are no answer.
  const agreed = (...signs) => (signs.every(Boolean) ? true : signs.some(Boolean) ? 'in part' : false)
  const probed = async id => agreed(...await Promise.all(capabilities.find(c => c.id === id).probes.map(async probe => {
    if (probe.kind === 'member') return probe.member in ctx.get(probe.service)
    const module = await loads(probe.specifier.replace('@deepseek-ai/', ''))
    return probe.kind === 'export' ? module?.[probe.name] : module
  })))

  const storage = ctx.sessionPersistence
  const [listed] = await storage.list()
  const header = listed.header ?? listed
  const { events } = await (storage.open ? (await storage.open(header.id, 'read')).read() : storage.load(header.id))
  const reply = events.find(event => event.type === 'assistant/message')

  const creation = ctx.agentLoop.create('barrier', {}, { cwd: header.cwd })
  const { session } = await creation
  session.append('turn/start', { turn: 1 })
  await ctx.get('sessions').flush(session)
  const { globSync } = process.getBuiltinModule('fs')

  const { descriptorOf } = await load('dsh-storage-domain')
  const { projectionCacheDomainSpec: cache } = await load('dsh-session-projection-cache')
  const facility = ctx.get('storageDomain')
  const domain = (version, more, parse = value => value) =>
    facility.open({ name: 'tried', layout: 'per-record', version, tables: { rows: { valueSchema: { parse } } }, ...more })
  const sizeOf = opening => opening.then(async opened => [opened.table('rows').size, await opened.close()][0], () => undefined)
  const written = await domain(1)
  await written.table('rows').put('a', 1)
  await written.close()

  let browserCode
  globalThis.window = { __ModuleLoader__: { load: ({ factory }) => (browserCode = String(factory)) } }
  await load('dsh-api-session-controller/client')

  return {
    'domain-compatible-versions': 'compatibleVersions' in descriptorOf({ tables: {}, compatibleVersions: [1] }),
    'unit-compatible-versions': await sizeOf(domain(2, { compatibleVersions: [1] })) === 1,
    'invalid-record-backup': await sizeOf(domain(1, { invalidRecords: 'backup-and-skip' }, () => { throw new Error('invalid') })) === 0,
    'projection-cache-version': cache.version,
    'projection-cache-compatible-versions': cache.compatibleVersions ?? false,
    'session-format-version': header.version,
    'format-migrations': await probed('format-migrations'),
    'session-handles': agreed(storage.open, storage.stat, storage.flush),
    'persistence-by-id': await probed('persistence-by-id'),
    'list-returns-snapshots': 'header' in listed,
    'session-barrier': globSync(`${process.env.DSH_HOME}/sessions/*/barrier/session*.jsonl*`).length > 0,
    'async-agent-creation': creation instanceof Promise,
    'chunk-records': agreed(events.some(event => event.type === 'assistant/chunk'), await loads('dsh-session/chunk-rows')),
    'settled-assistant-stream': agreed(reply.data.stream, await loads('dsh-llm/assistant-stream')),
    'live-chunks': browserCode.includes('assistant/live-chunk'),
    'file-upload': Boolean(await loads('dsh-client-file-upload')),
    'http-proxy': await probed('http-proxy'),
  }
}
