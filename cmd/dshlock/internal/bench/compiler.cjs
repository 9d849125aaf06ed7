// Has the TypeScript compiler do a job of dshlock's, and no more than that.
//
//   node compiler.cjs NODE_MODULES exports PATHS
//   node compiler.cjs NODE_MODULES breaks PROJECT OLD_PATHS NEW_PATHS
//
// A PATHS file holds the compiler option "paths" for one release.
const [modules, job, ...args] = process.argv.slice(2)
const ts = require(`${modules}/typescript`)

function load(pathsFile, folder, inputs) {
  const compilerOptions = {
    paths: require(pathsFile), typeRoots: [`${modules}/@types`], types: ['node'],
    module: 'preserve', target: 'esnext', jsx: 'preserve',
    strict: true, skipLibCheck: true, noEmit: true, allowImportingTsExtensions: true,
  }
  const { fileNames, options } = ts.parseJsonConfigFileContent({ compilerOptions, ...inputs }, ts.sys, folder)
  const program = ts.createProgram(fileNames, options)
  return { program, sources: fileNames.map(name => program.getSourceFile(name)) }
}

const jobs = {
  exports(pathsFile) {
    const { program, sources } = load(pathsFile, __dirname, { files: Object.values(require(pathsFile)).flat() })
    const types = program.getTypeChecker()
    return sources.map(source => types.getSymbolAtLocation(source)).filter(Boolean)
      .flatMap(entry => types.getExportsOfModule(entry).map(({ name }) => `${entry.name} ${name}`))
  },
  breaks(project, ...pathsFiles) {
    const [old, now] = pathsFiles.map(pathsFile => {
      const { program, sources } = load(pathsFile, project, { exclude: ['**/node_modules', 'lib', 'dist'] })
      return new Set(sources.flatMap(source => program.getSemanticDiagnostics(source)).map(d => `${d.file.fileName} ${d.start} ${d.code}`))
    })
    return [...now].filter(error => !old.has(error))
  },
}
console.log(jobs[job](...args).join('\n'))
