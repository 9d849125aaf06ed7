// Has TypeScript 7 list what the files of a project export, and do no more than that.
//
//   node exports.mjs NODE_MODULES TSCONFIG
import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'

const [modules, config] = process.argv.slice(2)
const { API } = await import(pathToFileURL(`${modules}/typescript/dist/api/sync/api.js`))
const compiler = new API({ cwd: dirname(config) })
const [project] = compiler.createSnapshot({ openProjects: [config] }).getProjects()
let lines = ''
for (const file of JSON.parse(readFileSync(config, 'utf8')).files) {
  const entry = project.checker.getSymbolOfSourceFile(file)
  for (const { name } of entry ? project.checker.getExportsOfModule(entry) : []) lines += `${file} ${name}\n`
}
process.stdout.write(lines)
compiler.close()
