// What the page and ui/conversation say to each other. Only `html`, `blocks` and the content of a code
// or Markdown section are markup, made by the safe Markdown renderer and the highlighter. All else is text.

interface PromptRow { kind: "prompt"; text: string; images: string[] }
interface AnswerRow { kind: "answer"; html: string; reasoning: string; remark: string }
interface NoteRow { kind: "note"; icon: string; color: string; text: string }
interface CheckRow { kind: "check"; ok: boolean; command: string; duration: string; output: string; tests: string; handedBack: boolean }
interface AttemptsRow { kind: "attempts"; text: string; count: string }
interface CompactionRow { kind: "compaction"; text: string; explanation: string; html: string }

interface CallRow {
  kind: "call";
  key: string;
  icon: string;
  verb: string;
  target: string;
  label: string;
  path: string;
  line: number;
  status: string;
  statusWord: string;
  statusIcon: string;
  statusColor: string;
  duration: string;
  files: string;
  calls: string;
  noSnapshot: string;
  details: CallDetails | null; // while it is open
}

interface CallDetails {
  sections: Section[];
  children: CallRow[];
  images: string[];
  decision: string;
  hasOutput: boolean;
  hasThread: boolean; // the children are that helper's calls
}

interface Section { kind: "code" | "diff" | "markdown" | "text"; content: string }

type Row = PromptRow | AnswerRow | NoteRow | CheckRow | AttemptsRow | CompactionRow | CallRow;

interface StreamUpdate { keptBlocks: number; blocks: string[]; keepReasoning: boolean; reasoning: string }

interface Live {
  call: { icon: string; verb: string; target: string; size: string } | null; // that the model is writing
  output: string;
}

interface Footer {
  activity: string;
  retryAt: number;
  queued: string[];
  canContinue: boolean;
  unfinished: boolean;
  failed: boolean;
  running: boolean;
  readOnly: boolean;
}

interface Update {
  generation: number; // a new one starts the page over
  heights: number[]; // estimates for the rows added
  rows: Record<string, Row>; // by index
  stale: number[];
  stream: StreamUpdate;
  live: Live;
  footer: Footer;
  selectedRow: number;
  selectedKey: string;
  follow?: boolean;
  reveal?: number;
  top?: number;
}

interface Theme { variables: Record<string, string>; syntax: string; icons: Record<string, string> }

interface Signal<T> { connect(handler: (value: T) => void): void }
interface Link { post(message: object): void; updated: Signal<Update>; themed: Signal<Theme> }

declare const qt: { webChannelTransport: unknown };
declare class QWebChannel {
  constructor(transport: unknown, ready: (channel: { objects: { link: Link } }) => void);
}
