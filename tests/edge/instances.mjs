// Records each WebAssembly instance that is made after this is imported.

export const instances = [];

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    instances.push(new Instance(...args));
    return instances.at(-1);
  },
});
