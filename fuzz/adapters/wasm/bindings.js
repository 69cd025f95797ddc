// Loads the JavaScript that Emscripten wrote, in any of its three forms: a plain script, or a
// CommonJS or ES module that exports a factory.

'use strict';

const fs = require('node:fs');
const {createRequire} = require('node:module');
const path = require('node:path');
const {pathToFileURL} = require('node:url');
const vm = require('node:vm');

/** A function that starts a module with the given settings. */
async function factoryIn(file) {
  const source = fs.readFileSync(file, 'utf8');
  if (/\bexport default\b/.test(source)) return (await import(pathToFileURL(file))).default;
  // `require` would run a plain script only once, and could not give it settings.
  const names = ['Module', 'module', 'exports', 'require', '__filename', '__dirname'];
  const script = vm.compileFunction(source.replace(/^#!.*/, ''), names, {filename: file});
  return async (settings) => {
    const loaded = {exports: {}};
    const ready = new Promise((resolve) => settings.onRuntimeInitialized = resolve);
    script(settings, loaded, loaded.exports, createRequire(file), file, path.dirname(file));
    if (typeof loaded.exports === 'function') return loaded.exports(settings);
    await ready;
    return settings;
  };
}

/** Returns a function that starts a new instance of the bindings each time. */
async function loadBindings(name) {
  const file = path.resolve(name);
  const factory = await factoryIn(file);
  const binary = file.replace(/\.[cm]?js$/, '.wasm');
  const compiled = fs.existsSync(binary) && new WebAssembly.Module(fs.readFileSync(binary));
  const refuse = () => {
    throw new Error('it is not ExecuTorch\'s bindings, as it gives no Tensor');
  };
  return async () => {
    const bindings = {hasAborted: false, lastLog: ''};
    const keep = (text) => bindings.lastLog = bindings.hasAborted ? bindings.lastLog : text;
    const settings = {print: keep, printErr: keep, onAbort: () => bindings.hasAborted = true};
    if (compiled) {
      settings.instantiateWasm = (imports, receive) =>
          receive(new WebAssembly.Instance(compiled, imports), compiled);
    }
    process.once('beforeExit', refuse);  // A script that never starts leaves nothing to wait for.
    bindings.api = await factory(settings);
    process.off('beforeExit', refuse);
    if (!bindings.api.Tensor) refuse();
    return bindings;
  };
}

module.exports = {loadBindings};
