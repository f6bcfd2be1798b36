import type { Answers, Options, Problem, Report, Resolved, Rule } from "./json.js";

export * from "./json.js";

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
