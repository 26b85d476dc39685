// Types for authors of hooks and function tools. Copy this file beside yours, and use `import type`.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export interface Session {
  /** The thread's id. */
  id: string;
  conversation: string;
  workspace: string;
  agent: string;
  model: string;
  mode: "read-only" | "ask" | "auto" | "allow-all";
  /** These three count from the last prompt. The cost is in US dollars, or null without a known price. */
  steps: number;
  usage: { input: number; output: number };
  cost: number | null;
}

export interface RunOptions {
  workingDirectory?: string;
  env?: Record<string, string>;
  /** Its standard input. */
  input?: string;
  /** In milliseconds. */
  timeout?: number;
}

/** The thread's sandbox, which starts at the first use. Nothing here asks for approval. */
export interface Sandbox {
  driver: string;
  workspace: string;
  isolating: boolean;
  runsCommands: boolean;
  shell: string;
  network: "off" | "ask" | "on";
  /** Shell text, or a program and its arguments, which no shell reads. A non-zero exit is no error. */
  run(
    command: string | string[],
    options?: RunOptions,
  ): Promise<{ stdout: string; stderr: string; exitCode: number }>;
  /** UTF-8 text of up to 8 MiB, without its BOM. An invalid byte becomes U+FFFD. */
  readFile(path: string): Promise<string>;
  writeFile(path: string, content: string): Promise<void>;
}

/** JSON values that belong to your file and outlast conversations. A rewind leaves them as they are. */
export interface Storage {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  keys(): Promise<string[]>;
}

export interface Capabilities {
  session: Session;
  sandbox: Sandbox;
  storage: Storage;
  /** Per-run context: a tool gets the keys that its entry lists, a hook all of them. */
  context: Record<string, any>;
}

type Awaitable<T> = T | Promise<T>;

/** A string reaches the model as it is, and anything else as JSON. Throwing fails the call. */
export type Execute<Input> = (input: Input, given: Capabilities & { tool: string }) => unknown;

/** The tool's description for the coming step. Its context has no secret keys. */
export type Describe = (given: Capabilities) => Awaitable<string>;

export interface Call {
  name: string;
  input: Record<string, any>;
}

export interface Result {
  ok: boolean;
  /** What the model gets, and the reason that a script's promise rejects with. */
  output: string;
  /** What a script gets. */
  value: any;
}

export interface Step extends Capabilities {
  /** The model's calls of the step before; none at the start of a run. */
  calls: (Call & Omit<Result, "value">)[];
}

/** They hold for one step. */
export interface StepChanges {
  tools?: string[];
  context?: Record<string, Json>;
  model?:
    | string
    | {
        name?: string;
        provider?: "openai" | "anthropic" | "openai-responses";
        baseUrl?: string;
        keyVariable?: string;
        effort?: string;
        maxOutputTokens?: number;
      };
  sandbox?: { driver?: string; network?: Sandbox["network"]; allowHosts?: string[] };
}

export type BeforeTool = (
  given: Call & Capabilities,
) => Awaitable<{ input: Call["input"] } | { block: string } | void>;
export type AfterTool = (given: Call & Capabilities & { result: Result }) => Awaitable<Partial<Result> | void>;
export type PrepareStep = (given: Step) => Awaitable<StepChanges | void>;
/** True, or the reason in words, ends the run before its next step. */
export type StopWhen = (given: Step) => Awaitable<boolean | string | void>;
