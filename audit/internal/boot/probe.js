// The probe watches a boot from inside the Harness, runs one turn, and writes what it sees to
// options.log, one JSON object to a line. See event in run.go.
//
// It is the `disabled` expression of the last row, not a plugin: the loader evaluates that before
// any row's module has run, so the probe misses nothing, and it adds no row to wait for.
(ctx, options) => {
  if (globalThis.dshlockProbe) return true
  globalThis.dshlockProbe = true
  const { appendFileSync } = process.getBuiltinModule('fs')
  const { inspect } = process.getBuiltinModule('util')
  const [PENDING, LOADING, ACTIVE, FAILED] = [0, 1, 2, 3] // Cordis's FiberState
  const { root } = ctx
  const loader = root.get('loader')
  const tree = [...loader.entries()][0].subtree // the profile's rows
  const log = (event) => appendFileSync(options.log, JSON.stringify(event) + '\n')
  let answered = false

  // An entry of an included file counts as the profile's row that includes it.
  const rows = new WeakMap()
  // A reload of the patches starts a row with no id again, and keeps the first if the second fails.
  const reloaded = new WeakSet()
  const rowOf = (entry) => entry && (rows.get(entry) ?? rowOf(entry.parent?.tree.ctx.fiber.entry))
  const tell = (entry, state, cause, error) => {
    const row = rowOf(entry)
    if (row) log({ ...row, state, cause, trace: error === undefined ? '' : inspect(error, { depth: 4 }) })
  }
  const describe = (error) => (error instanceof Error ? String(error) : inspect(error))
  const isOn = (entry) => {
    try {
      return !entry.options.group && !entry.disabled
    } catch (error) {
      tell(entry, 'failed', describe(error), error)
    }
  }

  // A row that fails is forgotten by some loaders, so each is watched from its start.
  const watch = (entry) => {
    const { id, name } = entry.options
    if (id === options.id) return
    if (entry.parent?.tree === tree) rows.set(entry, { id, name })
    if (isUp()) reloaded.add(entry)
    if (!isOn(entry)) return
    Promise.resolve(entry.parent.tree.import(name, entry.getOuterStack)).then((exports) => {
      const plugin = loader.unwrapExports(exports)
      if (typeof plugin !== 'function' && typeof plugin?.apply !== 'function') throw new Error('its module exports no plugin')
    }).catch((error) => tell(entry, 'failed', describe(error), error))
  }
  for (const entry of tree.entries()) queueMicrotask(() => watch(entry))
  root.on('loader/entry-init', (entry) => queueMicrotask(() => watch(entry)), { global: true })
  root.on('internal/status', (fiber) => {
    // The turn is for the model on loopback, whichever the profile prefers.
    const models = root.get('agentDefaultModel')
    if (models && options.model) models.currentSelection = () => options.model
    if (fiber.state !== FAILED || fiber.entry?.options.group) return
    const isPart = reloaded.has(fiber.entry) || fiber.parent.fiber.entry === fiber.entry // such as a callback of ctx.inject
    fiber.await().catch((error) => tell(fiber.entry, isPart ? 'partial' : 'failed', describe(error), error))
  }, { global: true })
  const { fetch } = globalThis
  globalThis.fetch = (input, init) => {
    const path = /\/(chat\/completions|v1\/messages)(?=$|\?)/.exec(input?.url ?? input)?.[0]
    return path ? fetch(options.modelURL + path, input instanceof Request ? new Request(input, init) : init) : fetch(input, init)
  }

  const isUp = () => tree.ctx.fiber.state === ACTIVE
  const isStarting = ({ fiber }) => !fiber || fiber.state === LOADING
  const survey = () => {
    for (const entry of [...tree.entries()].filter((entry) => rows.has(entry) && isOn(entry))) {
      const { fiber, options: row } = entry
      if (fiber?.state === ACTIVE) tell(entry, 'loaded')
      if (fiber?.state === PENDING) {
        tell(entry, 'waiting', Object.keys(fiber.inject).filter((name) => fiber.ctx.get(name) === undefined).join(', '))
      }
      for (const { id, name } of entry.parent.data.filter(({ id, name }) => id === row.id && name !== row.name)) {
        log({ id, name, state: 'replaced', cause: `a later row, of ${row.name}, has the same id` })
      }
    }
  }

  // In the end the process group is killed, so no child may leave it. One that would have led a
  // group of its own gets that group's signals.
  const { prototype } = process.getBuiltinModule('child_process').ChildProcess
  const [{ spawn }, { kill }, leaders] = [prototype, process, new Set()]
  prototype.spawn = function (how) {
    const result = spawn.call(this, { ...how, detached: false })
    if (how.detached) leaders.add(this.pid)
    return result
  }
  process.kill = (pid, signal) => kill(leaders.has(-pid) ? -pid : pid, signal)

  process.on('exit', (code) => answered && code === 0 && log({ state: 'answered' }))
  const giveUp = () => {
    const stuck = [...tree.entries()].filter((entry) => entry.parent && isOn(entry) && isStarting(entry) && (entry.fiber || entry._initTask))
    for (const entry of stuck) tell(entry, 'failed', 'it did not finish starting within the time limit')
    log({ state: 'stopped', cause: 'no turn was answered within the time limit' })
    process.exit(1)
  }
  setTimeout(() => answered ? process.exit() : giveUp(), options.deadline - Date.now()).unref()
  process.on('beforeExit', () => answered || tree.ctx.fiber.state !== LOADING || giveUp()) // nothing is left that could finish it
  // Some launchers only set the exit code of a boot that failed, so a plugin's timer would keep them alive.
  setInterval(() => process.exitCode && !root.get('loader') && process.exit(), 250).unref()

  root.on('session/event', (session, { type, data }) => {
    if (type !== 'turn/end' || answered || !isUp()) return
    survey()
    if (data.reason.kind !== 'completed') {
      log({ state: 'stopped', cause: `the turn failed: ${data.reason.error?.message ?? inspect(data.reason)}` })
      return setImmediate(() => process.exit(1))
    }
    answered = true
    // A fault that follows the turn gets time to show. A Harness that is shutting down gets time to
    // give its exit code, and no more, as a plugin's timer would keep it alive.
    setTimeout(() => isUp() && process.exit(0), 500).unref()
    setTimeout(() => process.exit(), 5000).unref()
  }, { global: true })

  const turn = async () => {
    const [agents, models, presets] = ['agents', 'agentDefaultModel', 'agentPresets'].map((name) => root.get(name))
    const model = models?.currentSelection()
    log({ state: 'model', model })
    // The profile may have the model's key under another name.
    const credentials = root.get('credentials')
    const resolve = credentials?.resolve.bind(credentials)
    if (resolve) credentials.resolve = async (name) => await resolve(name) ?? { value: 'test', source: 'env' }
    if (options.runsItsOwnTurn) return
    await new Promise(setImmediate) // the Harness's own audit of the rows comes first
    if (!isUp()) return
    if (!agents || !models) throw new Error('there is no agent to run')
    const preset = await presets?.resolve().catch(() => {}) // some wheels cannot list their presets
    const { agent } = await agents.create({
      sessionId: `session-${crypto.randomUUID()}`,
      meta: { cwd: process.cwd() },
      agentOptions: { provider: model.provider, model: model.model },
      setup: async (agentCtx) => void (preset && !preset.broken && await presets.mount(agentCtx, preset.id)),
    })
    await agent.whenIdle()
    agent.followup({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text: 'hi' }], source: { kind: 'user' } })
  }
  loader.await().then(async () => {
    if (!isUp()) return
    survey()
    await turn().catch((error) => {
      log({ state: 'stopped', cause: `the turn failed: ${describe(error)}`, trace: inspect(error) })
      process.exit(1)
    })
  }, () => {})
  return true
}
