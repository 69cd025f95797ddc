// A stand-in for a build of ExecuTorch's WebAssembly bindings, with `fromArray` and `fromIter` for
// one dim. STAND_IN_BUG plants a bug: `abort` on a long array, `reverse` of the data, or a wrong
// `dtype`.

module.exports = async (settings) => {
  const ScalarType = {Float: {name: 'Float'}, Long: {name: 'Long'}};
  let refusals = 0;
  const fromIter = (sizes, values, scalarType) => {
    const data = (scalarType.name === 'Long' ? BigInt64Array : Float32Array).from(values);
    // As in the real bindings, each thrown error uses up some of the stack.
    if (refusals > 2) throw new WebAssembly.RuntimeError('stack overflow');
    if (data.length > sizes[0] && process.env.STAND_IN_BUG === 'abort') {
      settings.printErr('the data is too long');
      settings.onAbort();
      throw new Error('Aborted()');
    }
    if (data.length !== sizes[0]) throw new Error(`refusal ${++refusals}`);
    if (process.env.STAND_IN_BUG === 'reverse') data.reverse();
    if (process.env.STAND_IN_BUG === 'dtype') scalarType = {name: 'Double'};
    return {sizes, scalarType, data, delete () {}};
  };
  return {ScalarType, Tensor: {fromIter, fromArray: fromIter}};
};
