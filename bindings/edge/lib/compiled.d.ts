// There is no such file: ../build.js loads the module in each runtime's way.
declare const compiled: WebAssembly.Module;
export = compiled;
