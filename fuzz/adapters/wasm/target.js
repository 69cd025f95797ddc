#!/usr/bin/env node
// node target.js BINDINGS.js: a target that makes tensors with ExecuTorch's WebAssembly bindings.

'use strict';

const fs = require('node:fs');
const readline = require('node:readline');
const {loadBindings} = require('./bindings.js');

const SCALAR_TYPES = {
  float32: 'Float',
  int64: 'Long'
};
const ARRAY_TYPES = {
  float32: Float32Array,
  int64: BigInt64Array
};
const GOLDEN = 0x9E3779B97F4A7C15n;

function valueAt(position, dtype) {
  const value = (37 * position + 11) % 251;
  if (dtype === 'bool') return value % 2;
  return dtype.startsWith('uint') ? value : value - 125;
}

function digestOf(data) {
  const Bits = data.BYTES_PER_ELEMENT === 4 ? Uint32Array : BigUint64Array;
  let sum = 0n;
  new Bits(data.buffer, data.byteOffset, data.length).forEach((bits, number) => {
    const term = BigInt.asUintN(64, (BigInt(bits) + GOLDEN) * BigInt(2 * number + 1) * GOLDEN);
    sum += term ^ (term >> 32n);
  });
  return BigInt.asUintN(64, sum).toString(16).padStart(16, '0');
}

/** The function of `Tensor` and its arguments, or null if the bindings have no such call. */
function callFor(test, line) {
  const dtype = test.dtype ?? 'float32';
  if (test.profile !== 'portable32' || test.then || !(dtype in SCALAR_TYPES)) return null;
  const isLong = dtype === 'int64';
  const withArray = (name, count, source) => {
    const data = Array.from({length: count}, (_, position) => valueAt(position, source));
    const layout = [test.dim_order ?? [], test.strides ?? []];
    return {name, dtype, data: [isLong ? data.map(BigInt) : data], layout};
  };
  switch (test.op) {
    case 'from_values':
      if (isLong && test.source_dtype.includes('float')) return null;
      return withArray('fromArray', test.count, test.source_dtype);
    case 'from_bytes': {
      const count = test.buffer_bytes / ARRAY_TYPES[dtype].BYTES_PER_ELEMENT;
      return Number.isInteger(count) ? withArray('fromIter', count, dtype) : null;
    }
    case 'zeros':
    case 'ones': return {name: test.op, dtype, data: [], layout: []};
    case 'full': {
      // JSON.parse would round a long integer, and does not tell 1 from 1.0.
      const integer = line.match(/"value": ?(-?\d+)[,}]/)?.[1];
      if (test.strides || (isLong ? !integer : typeof test.value !== 'number')) return null;
      return {name: 'full', dtype, data: [isLong ? BigInt(integer) : test.value], layout: []};
    }
    default: return null;
  }
}

/** The call as a user would write it. */
function textOf(sizes, {name, dtype, data, layout}) {
  const text = (value) => {
    if (!Array.isArray(value)) return typeof value === 'bigint' ? `${value}n` : `${value}`;
    return `[${value.slice(0, 20).map(text).join(', ')}${value.length > 20 ? ', ...' : ''}]`;
  };
  const given = data.map((each) => text(each) + (name === 'fromIter' ? '.values()' : ''));
  const order = layout.some((list) => list.length > 0) ? layout.map(text) : [];
  const all = [text(sizes), ...given, `ScalarType.${SCALAR_TYPES[dtype]}`, ...order];
  return `Tensor.${name}(${all.join(', ')})`;
}

function makeTensor({Tensor, ScalarType}, sizes, {name, dtype, data, layout}) {
  const given = name === 'fromIter' ? [data[0].values()] : data;
  return Tensor[name](sizes, ...given, ScalarType[SCALAR_TYPES[dtype]], ...layout);
}

/** The bindings show no strides, so the data is read by those that the call asked for. */
function inLogicalOrder(data, sizes, [order, given]) {
  const strides = [...given];
  if (given.length === 0) {
    const outermostFirst = order.length > 0 ? order : [...sizes.keys()];
    outermostFirst.reduceRight((stride, dim) => (strides[dim] = stride) * sizes[dim], 1);
  }
  return data.map((_, number) => {
    let position = 0;
    for (let dim = sizes.length - 1; dim >= 0; number = Math.floor(number / sizes[dim--])) {
      position += (number % sizes[dim]) * strides[dim];
    }
    return data[position] ?? data[0];
  });
}

function describe(tensor, {layout}) {
  const {name} = tensor.scalarType;
  const dtype = Object.keys(SCALAR_TYPES).find((key) => SCALAR_TYPES[key] === name);
  if (!dtype) throw new Error(`it gives a tensor of ScalarType ${name}`);
  const outcome = {verdict: 'accept', sizes: tensor.sizes, dtype};
  if (outcome.sizes.includes(0)) return {...outcome, digest: digestOf(new Float32Array())};
  const {data} = tensor;
  if (data.constructor.name !== ARRAY_TYPES[dtype].name) {
    throw new Error(`it gives ${dtype} in a ${data.constructor.name}`);
  }
  const digest = digestOf(inLogicalOrder(data, outcome.sizes, layout));
  return {...outcome, numel: data.length, digest};
}

async function serve(file) {
  const start = await loadBindings(file);
  let bindings = await start();
  for await (const line of readline.createInterface({input: process.stdin})) {
    if (line.trim() === '') continue;
    const test = JSON.parse(line);
    const call = callFor(test, line);
    let outcome = {verdict: 'unsupported'};
    let tensor = null;
    try {
      if (call) {
        tensor = makeTensor(bindings.api, test.sizes, call);
        outcome = describe(tensor, call);
        tensor.delete();
      }
    } catch (error) {
      // An exception of C++ that nothing caught is no Error.
      const isRefusal = !tensor && !bindings.hasAborted && error instanceof Error &&
          !(error instanceof WebAssembly.RuntimeError);
      const fault = `was ended by ${textOf(test.sizes, call)}: ${bindings.lastLog || error}`;
      outcome = isRefusal ? {verdict: 'reject', reason: error.message} :
                            {verdict: 'crash', reason: fault};
      // Even a thrown error skips the rest of the call, and so leaks the module's stack and heap.
      bindings = await start();
    }
    process.stdout.write(JSON.stringify(outcome) + '\n');
  }
}

const file = process.argv[2];
if (process.argv.length !== 3 || !fs.existsSync(file)) {
  console.error(file ? `there is no file ${file}` : 'usage: node target.js BINDINGS.js');
  process.exit(2);
}
serve(file).catch((error) => {
  console.error(`${file}: ${error.message}`);
  process.exit(1);
});
