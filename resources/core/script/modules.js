// Holds the user's hooks and function tools, and calls their exports on request.
// core/script/UserModules.cpp is the other side, and examples/paddock.d.ts says what authors see.

const requests = new Requests();
const modules = new Map();
let consoleRoom = 0;

function refuseImport(name) {
  throw new Error(`Cannot import "${name}": this file must stand alone. Only "import type" is allowed.`);
}

function load({ module: number, code }) {
  const module = { exports: {} };
  host.evaluate(`(function (module, require) {${code}\n})`, `<${number}>`)(module, refuseImport);
  modules.set(number, module.exports);
  return Object.keys(module.exports).filter((name) => typeof module.exports[name] === "function");
}

function withCapabilities(invocation, given) {
  const ask = async (method, input) => requests.ask({ type: "request", invocation, method }, input, method);
  const sandbox = {
    ...given.sandbox,
    run: (command, options) => ask("sandbox.run", { ...options, command }),
    readFile: (path) => ask("sandbox.readFile", { path }),
    writeFile: (path, content) => ask("sandbox.writeFile", { path, content }),
  };
  const storage = {
    get: async (key) => (await ask("storage.get", { key })).value,
    set: (key, value) => ask("storage.set", { key, value }),
    delete: (key) => ask("storage.delete", { key }),
    keys: () => ask("storage.keys", {}),
  };
  return { ...given, sandbox, storage };
}

function call(message) {
  const exported = modules.get(message.module)[message.name];
  return exported(...message.leading, withCapabilities(message.id, message.given));
}

async function answer(message) {
  host.setCpuBudget(message.cpuMs);
  consoleRoom = message.consoleRoom;
  try {
    const value = await (message.type === "load" ? load(message) : call(message));
    sendWithValue({ type: "returned", id: message.id }, value, "The returned value");
  } catch (error) {
    send({ type: "threw", id: message.id, ...describeError(error) });
  }
}

installConsole((text) => {
  if (consoleRoom > 0) send({ type: "log", text: text.slice(0, consoleRoom).toWellFormed() });
  consoleRoom -= text.length;
});

const handlers = {
  receive(message) {
    if (message.type === "result") requests.settle(message);
    else answer(message);
  },
  rejected() {},
  idle() {
    send({ type: "idle" });
  },
  fail(error) {
    send({ type: "failed", ...describeError(error) });
  },
};
