// browser.mjs SCOPE SLOTS BUNDLE starts a plugin's bundle as the Harness's page would, with the
// published module loader and gateway from the folder SCOPE, and the slot registry in the file SLOTS.
import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { runInThisContext } from 'node:vm'

const [scope, slotsFile, bundle] = process.argv.slice(2)
const cordis = await import(pathToFileURL(`${scope}/cordis/lib/index.js`))
const { SlotCore } = await import(pathToFileURL(slotsFile))

const loader = { mode: 'queue', pendingQueue: [], load(registration) { this.pendingQueue.push(registration) } }
globalThis.window = { __ModuleLoader__: loader }
const run = file => runInThisContext(readFileSync(file, 'utf8'))

run(`${scope}/dsh-client-modules/lib/client.js`)
const { id, factory } = loader.pendingQueue.pop()
const exports = factory()
const modules = exports.createClientModuleSystem(loader, { id, exports }, {
  boot: { rev: '', entries: [] },
  staticModules: { '@deepseek-ai/cordis': cordis },
})

const ctx = new cordis.Context()
const slots = new SlotCore()
slots.register({ name: 'root', children: { 'settings.plugin.item': { kind: 'keyed', scope: 'root' } } }, () => null)
ctx.provide('slots', slots)
ctx.provide('connection', { rpc: { call: async () => ({ ok: true }) } })
for (const name of ['dsh-typert-registry', 'dsh-api-gateway', 'dsh-api-remotes']) {
  run(`${scope}/${name}/lib/client.js`)
  await ctx.plugin(await modules.import(`@deepseek-ai/${name}`))
}
run(bundle)
await (await modules.import('sample')).apply(ctx)
