// Usage: node assignable.mjs TYPESCRIPT FOLDER
//
// Asks the compiler in the package folder TYPESCRIPT about the types T0, T1, … that FOLDER/index.ts
// exports. For each pair of numbers in FOLDER/pairs.json, it prints "y" if the first is assignable
// to the second, and otherwise "n".
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const [typescript, folder] = process.argv.slice(2)
const { API } = await import(pathToFileURL(join(typescript, 'dist/api/sync/api.js')))
const api = new API({ cwd: folder })
const { checker } = api.createSnapshot({ openProjects: [join(folder, 'tsconfig.json')] }).getProjects()[0]
const symbols = checker.getExportsOfModule(checker.getSymbolOfSourceFile(join(folder, 'index.ts')))
const types = new Map(symbols.map(symbol => [symbol.name, checker.getDeclaredTypeOfSymbol(symbol)]))
const pairs = JSON.parse(readFileSync(join(folder, 'pairs.json'), 'utf8'))
console.log(pairs.map(([from, to]) => checker.isTypeAssignableTo(types.get(`T${from}`), types.get(`T${to}`)) ? 'y' : 'n').join(''))
api.close()
