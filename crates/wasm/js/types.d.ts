/** Reviews a change. It rejects, naming the cause, if the change cannot be reviewed at all. */
export function review(change: Change, options?: Options): Promise<Report>;

/** What these keys or patterns run in a revision; every key if none is named. */
export function resolve(revision: Revision, keys?: string[]): Promise<Resolved>;

/** The sign-off, ready to paste. It is the reviewer's own statement: never post it for them. */
export function signOff(report: Report, answers?: Answers): Promise<string>;

/** What would get this text rejected as the change's sign-off, worst first. */
export function verify(report: Report, text: string): Promise<Problem[]>;

export function rules(): Promise<Rule[]>;

export type Change =
  /** `base` is the merge base; `tip` is the base branch, if it has moved on from there. */
  | { base: Revision; head: Revision; tip?: Revision }
  /** A unified diff. Without a base, only what its hunks show is checked. */
  | { diff: string; base?: Revision };

export interface Revision {
  /** The commit, or any label. */
  name?: string;
  /** Every file, by its path from the repository's root. */
  files: Record<string, File>;
}

export type File = string | LazyFile;

/** A file that is read only if the review needs it. */
export interface LazyFile {
  /** Equal for equal contents in every revision, and only for those: git's blob id, for example. */
  id: string;
  /** A symlink's contents are the path that it points to. */
  mode?: "file" | "executable" | "symlink" | "submodule";
  read(): Contents | Promise<Contents>;
}

export type Contents = string | Uint8Array;

export interface Options {
  pr_number?: number;
  /** `owner/name` on GitHub. */
  repository?: string;
  /** `YYYY-MM-DD`, in UTC. Without it, deprecations are not checked. */
  date?: string;
  /** Report the faults of every key and file, not only those that concern the change. */
  all?: boolean;
}

/** Keys are the ids of checklist items. */
export interface Answers {
  /** The reviewer's GitHub login. */
  reviewer?: string;
  /** `true` ticks a box; `false` leaves it empty even though it holds. */
  confirmations?: Record<string, boolean>;
  /** By the id of an item or of one of its blanks. */
  notes?: Record<string, string>;
  links?: Record<string, string[]>;
  remarks?: string;
}

/** What `sweepcheck check --format json` prints. */
export interface Report {
  schema_version: 1;
  subject: Subject;
  files: { path: string; status: "added" | "modified" | "removed" | "renamed"; old_path?: string }[];
  /** Worst first. */
  findings: Finding[];
  silenced: number;
  jobs: Job[];
  keys: Key[];
  resolutions: Resolution[];
  checklist: Item[];
  /** Null when the base branch has no checklist. */
  signoff: Signoff | null;
  verified: string[];
  not_checked: NotChecked[];
  /** The head's lines around each finding: by path, then by line number. */
  excerpts: Record<string, Record<string, string>>;
}

export interface Resolved {
  schema_version: 1;
  resolutions: Resolution[];
  not_checked: NotChecked[];
}

export interface Subject {
  repository: string | null;
  pr_number: number | null;
  date: string | null;
  base: string;
  head: string;
  tip: string;
  hunks_only: boolean;
}

/** Lines and columns start at 1; columns count Unicode code points. */
export interface Place {
  path: string;
  line: number;
  column?: number;
  end_column?: number;
}

export interface Trace extends Place {
  message: string;
}

export type Severity = "error" | "warning" | "note";

export interface Finding extends Trace {
  rule: string;
  severity: Severity;
  effect: "setup" | "job" | "result" | "merge" | "policy" | "hygiene";
  preexisting: boolean;
  help?: string;
  related: Trace[];
  config_keys: string[];
  fix?: { title: string; safe: boolean; patch: string };
  fingerprint: string;
}

export interface NotChecked {
  what: string;
  why: string;
  rule?: string;
}

export interface Job {
  config_key: string;
  kind: "throughput" | "eval";
  gpus: number;
  /** The matrix row, under upstream's field names. */
  row: Record<string, unknown>;
}

export interface Key extends Place {
  config_key: string;
  status: "added" | "edited" | "removed" | "unchanged";
  runner: string;
  image: string;
  through: string[];
  shared_only: boolean;
  changes: Difference[];
  points: Point[];
}

export interface Difference {
  name: string;
  before: string | null;
  after: string | null;
}

export interface Point {
  workload: string;
  topology: string;
  conc: number;
  gpus: number;
  status: "added" | "removed" | "kept";
  runs: boolean;
  evaluated: boolean;
}

export interface Resolution {
  config_key: string;
  runner: string;
  launcher: string | null;
  clusters: string[];
  target: string | null;
  variant: string | null;
  status: "found" | "missing" | "external" | "rejected" | "unknown";
  problem: Trace | null;
  golden: (Place & { curve: string; draft_length: number; value: number }) | null;
  steps: Trace[];
  eval_only: boolean;
  movement?: "new" | "moved" | "same";
  moved_from?: string[];
  effective: Settings[];
}

export interface Settings {
  row: string;
  engine: string | null;
  roles: { name: string; command?: string; args: Setting[]; env: Setting[] }[];
  gaps?: string[];
  changes: (Difference & Place & { role: string; env: boolean })[];
}

export interface Setting extends Place {
  name: string;
  value: string;
  certain: boolean;
}

export interface Item {
  id: string;
  title: string;
  text: string;
  nested: boolean;
  state: "holds" | "fails" | "not-applicable" | "reviewer";
  summary: string;
  evidence: Evidence[];
  blanks: { id: string; label: string; hint: string | null }[];
  wants_link: string | null;
}

export interface Evidence {
  message: string;
  path?: string;
  line?: number;
  at_tip?: boolean;
  url?: string;
}

export interface Signoff {
  /** The template's text, in pieces. */
  template: string[];
  source: Evidence;
  commit: string;
  ownership: {
    needed: boolean;
    summary: string;
    groups: { pattern: string; owners: string[]; paths: string[]; source: Evidence }[];
    everyone: string[];
  };
  /** What the verifier checks although no box asks for it. */
  checks: Item[];
  targets: Evidence[];
  existing: Evidence[];
  linked: Record<string, "open" | "draft" | "merged" | "closed" | "missing">;
}

export interface Problem {
  severity: Severity;
  item: string | null;
  line: number | null;
  message: string;
}

export interface Rule {
  id: string;
  summary: string;
  explanation: string;
  example: string;
}
