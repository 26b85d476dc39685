// What scripts and the user's modules share inside paddock-script. This file and one of the other two
// make up the body of a function of `host` (core/script/helper/main.cpp), so no name here is a global.

const maxNesting = 100;
const maxMessageLength = 4000;
const maxFrames = 20;
const { stringify } = JSON;

function send(message) {
  host.send(stringify(message));
}

/** Throws for what JSON would lose silently or Paddock could not read back. `name` is for the error. */
function toJsonText(value, name) {
  const depths = new Map();
  return stringify(value, function (key, item) {
    if (item instanceof Map || item instanceof Set || item instanceof Promise || typeof item === "function") {
      const advice = item instanceof Promise ? "Await it first." : "Use plain objects and arrays.";
      const where = key === "" ? "" : ` under "${key}"`;
      throw new TypeError(`${name} must be JSON, but holds a ${item.constructor.name}${where}. ${advice}`);
    }
    if (typeof item === "object" && item !== null) {
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > maxNesting) throw new RangeError(`${name} is nested more than ${maxNesting} levels deep.`);
      depths.set(item, depth);
    }
    return typeof item === "string" ? item.toWellFormed() : item;
  });
}

/** Sends the message with `value` checked by toJsonText. */
function sendWithValue(message, value, name) {
  const text = toJsonText(value, name) ?? "null";
  host.send(`${stringify(message).slice(0, -1)},"value":${text}}`);
}

function inspect(value, ancestors = []) {
  if (typeof value === "string") return ancestors.length ? stringify(value) : value;
  if (typeof value === "function") return `[Function ${value.name}]`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Date) return String(value.toJSON());
  if (value instanceof Promise) return "[Promise]";
  if (ancestors.includes(value)) return "[Circular]";
  if (ancestors.length >= maxNesting) return "[...]";

  const inner = [...ancestors, value];
  const show = (item) => inspect(item, inner);
  const pairs = (entries) => entries.map(([key, item]) => `${show(key)}:${show(item)}`).join(",");
  if (value instanceof Map) return `Map{${pairs([...value])}}`;
  if (value instanceof Set) return `Set${show([...value])}`;
  if (Array.isArray(value)) return `[${value.map(show).join(",")}]`;
  return `{${pairs(Object.entries(value))}}`;
}

function formatLine(values) {
  if (typeof values[0] === "string" && values.length > 1) {
    const rest = values.slice(1);
    const first = values[0].replace(/%[sdifoOj]/g, (mark) => (rest.length ? inspect(rest.shift()) : mark));
    values = [first, ...rest];
  }
  return values.map((value) => inspect(value)).join(" ") + "\n";
}

function installConsole(write) {
  const log = (...values) => write(formatLine(values));
  globalThis.console = { log, info: log, debug: log, warn: log, error: log, dir: log, table: log };
}

function framesOf(error) {
  return error instanceof Error ? String(error.stack).split("\n", maxFrames).join("\n") : "";
}

function describeError(error) {
  const text = error instanceof Error ? String(error) : `Thrown: ${inspect(error)}`;
  return { message: text.slice(0, maxMessageLength).toWellFormed(), stack: framesOf(error) };
}

/** Promises that Paddock settles, numbered from 0 in the order asked for. */
class Requests {
  #open = new Map();
  #count = 0;

  get size() {
    return this.#open.size;
  }

  /** The error is made now, while the stack still shows the caller's line. */
  ask(message, value, name) {
    const error = new Error();
    const id = this.#count;
    sendWithValue({ ...message, id, stack: framesOf(error) }, value, name);
    this.#count += 1;
    return new Promise((resolve, reject) => this.#open.set(id, { resolve, reject, error }));
  }

  settle({ id, ok, value, failure }) {
    const { resolve, reject, error } = this.#open.get(id);
    this.#open.delete(id);
    if (ok) resolve(value);
    else reject(Object.assign(error, failure));
  }
}
