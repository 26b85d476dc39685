// Runs one script of the model's. All that it can observe follows from the messages that it is sent, in
// their order, so sending them again replays it. core/script/ScriptRun.cpp is the other side.

const calls = new Requests();
const unhandled = new Map();
let clock = 0;
let consoleRoom = 0;
let leftOut = 0;
let returned = false;
let failure = null;

/** Mulberry32, which needs no more state than the seed. */
function seededRandom(seed) {
  let state = seed >>> 0;
  return function random() {
    state = (state + 0x6d2b79f5) >>> 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

function installClock() {
  const RealDate = Date;
  RealDate.now = () => clock;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(clock).toString(),
    construct: (target, values, type) => Reflect.construct(target, values.length ? values : [clock], type),
  });
}

function print(text) {
  const kept = text.slice(0, consoleRoom);
  consoleRoom -= kept.length;
  leftOut += text.length - kept.length;
  if (kept) send({ type: "log", text: kept.toWellFormed() });
}

function toolFunction(name) {
  return async (input = {}) => {
    if (typeof input !== "object" || input === null || Array.isArray(input))
      throw new TypeError(`${name} takes one object with its input.`);
    return calls.ask({ type: "call", name }, input, `The input of ${name}`);
  };
}

async function run(start) {
  host.setCpuBudget(start.cpuMs);
  clock = start.clock;
  consoleRoom = start.consoleRoom;
  installClock();
  installConsole(print);
  Math.random = seededRandom(start.seed);
  // These would show when the collector ran.
  for (const name of ["WeakRef", "FinalizationRegistry"]) Reflect.deleteProperty(globalThis, name);
  for (const [identifier, name] of Object.entries(start.tools)) globalThis[identifier] = toolFunction(name);
  globalThis.data = start.data;

  const value = await host.evaluate(start.code, "<0>");
  if (value !== undefined) print(formatLine([value]));
  returned = true;
}

function finish() {
  for (const reason of unhandled.values()) throw reason;
  const { data } = globalThis;
  if (typeof data !== "object" || data === null || Array.isArray(data))
    throw new TypeError("`data` must stay an object. Put values under its keys.");
  sendWithValue({ type: "finished", leftOut }, data, "`data`");
}

const handlers = {
  receive(message) {
    if (message.type === "start") {
      run(message).catch((error) => (failure = { error }));
    } else {
      clock = Math.max(clock, message.clock);
      calls.settle(message);
    }
  },

  rejected(promise, reason, handled) {
    if (handled) unhandled.delete(promise);
    else unhandled.set(promise, reason);
  },

  // Like a program in Node, a script lasts until the calls that it did not await are done too.
  idle() {
    try {
      if (failure) throw failure.error;
      if (returned && calls.size === 0) finish();
      else send({ type: "idle", leftOut });
    } catch (error) {
      this.fail(error);
    }
  },

  fail(error) {
    send({ type: "failed", leftOut, ...describeError(error) });
  },
};
