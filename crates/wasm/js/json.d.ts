// Generated from the Rust types: UPDATE_EXPECT=1 cargo test -p sweepcheck-core --lib typescript

/**
 * What a cookbook says of one of our settings.
 */
export type Agreement = "different" | "absent" | "elsewhere" | "in-text" | "same";

/**
 * What the reviewer adds to the review. Start from `Answers::default()`. Keys are item ids.
 */
export type Answers = Partial<{
/**
 * The reviewer's GitHub login.
 */
reviewer: string,
/**
 * `true` ticks a box; `false` leaves it empty even though it holds.
 */
confirmations: { [key in string]: boolean },
/**
 * By the id of an item or of a blank.
 */
notes: { [key in string]: string }, links: { [key in string]: Array<string> },
/**
 * Anything else for the detail section.
 */
remarks: string, }>;

/**
 * A fact for the detail section. Its answer goes in [`crate::Answers::notes`], under `id`.
 */
export type Blank = { id: string, label: string,
/**
 * What the files suggest; never used unless the reviewer enters it.
 */
hint: string | null, };

/**
 * A file that differs between the merge base and the head.
 */
export type ChangedFile = {
/**
 * Its path at the head; for a removed file, at the base.
 */
path: string, status: FileStatus,
/**
 * Its path at the base, if it was renamed.
 */
old_path?: string, };

export type CookbookSetting = {
/**
 * An option with its dashes, or a variable.
 */
name: string,
/**
 * The values that the key's jobs are given. None, if only the cookbook sets it.
 */
ours: Array<string>, place: Place | null,
/**
 * The values that the cookbook gives for this model and hardware.
 */
theirs: Array<string>, agreement: Agreement,
/**
 * The cookbook's line that `agreement` rests on.
 */
source: Place | null,
/**
 * It changes which kernels run or what they compute, and ours is not the engine's default.
 */
major: boolean, };

/**
 * One key's servers beside one published command. It is evidence, and never a verdict.
 */
export type CookbookTable = { config_key: string, role: string,
/**
 * Which command this is, as a noun phrase.
 */
title: string,
/**
 * Absent for a pasted command.
 */
source: Place | null,
/**
 * The address at which the cookbook's site publishes it.
 */
page: string | null,
/**
 * Major differences first.
 */
settings: Array<CookbookSetting>, };

/**
 * A field of a key, or of one of its scenarios, that differs from the base.
 */
export type Difference = { name: string, before: string | null, after: string | null, };

/**
 * What happens if nobody acts, at the revision reviewed.
 */
export type Effect = "setup" | "job" | "result" | "merge" | "policy" | "hygiene";

export type Evidence = { message: string, path?: string,
/**
 * Absent when the file as a whole is meant.
 */
line?: number,
/**
 * The file is the base branch's, and not the head's.
 */
at_tip?: boolean,
/**
 * The draft quotes it, whoever ticks the box.
 */
quoted?: boolean,
/**
 * The line at its commit, or a page on GitHub. Always `http` or `https`.
 */
url?: string, };

/**
 * What a changed file does to the keys of the head.
 */
export type FileReach = { path: string, role: FileRole,
/**
 * The keys of which some job does something else now.
 */
alters: Array<string>,
/**
 * The keys that use it, and could not be followed far enough to tell.
 */
may_alter: Array<string>, };

export type FileRole = "config" | "documentation" | "target" | "shared" | "unused" | "not-examined";

export type FileStatus = "added" | "modified" | "removed" | "renamed";

export type Finding = { rule: string, severity: Severity, effect: Effect,
/**
 * The base has the same fault.
 */
preexisting: boolean,
/**
 * The head alone does not have the fault: it arises in the merge with the base branch.
 */
only_in_merge?: boolean,
/**
 * What was found and what follows from it. Names and values stand in backticks.
 */
message: string,
/**
 * What would be right.
 */
help?: string, related: Array<Trace>,
/**
 * The keys whose jobs it concerns.
 */
config_keys: Array<string>, fix?: Fix,
/**
 * Stays the same when lines move.
 */
fingerprint: string,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

export type Fix = {
/**
 * What it does, as an instruction.
 */
title: string,
/**
 * The text is certain, so `--fix` applies it. Other fixes need a person's words or consent.
 */
safe: boolean,
/**
 * A unified diff against the head, for `git apply`.
 */
patch: string,
/**
 * The rules of other findings whose patches touch the same lines, so that only one applies.
 */
excludes?: Array<string>,
/**
 * The changelog entry that it appends, if that is what it does.
 */
entry?: NewEntry, };

/**
 * How the commit that a diff was made from was found.
 */
export type FoundBy = "base" | "pull" | "history" | "nothing";

/**
 * The acceptance length that a speculative agentic run must simulate.
 */
export type Golden = {
/**
 * The curve's name: its file, without directory or extension.
 */
curve: string, draft_length: number, value: number,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

export type Item = {
/**
 * Stays the same when the template rewords or moves the item. That of an item which is not
 * recognised is made from its text.
 */
id: string,
/**
 * Its name, in a few words.
 */
title: string,
/**
 * The template's words.
 */
text: string,
/**
 * It is indented under the item before it.
 */
nested: boolean, state: State,
/**
 * Why it has that state, in a sentence. Names and values stand in backticks.
 */
summary: string, evidence: Array<Evidence>,
/**
 * What only the reviewer can supply.
 */
blanks: Array<Blank>,
/**
 * The link that the item asks for, if the review has not found it.
 */
wants_link: string | null,
/**
 * Addresses that may be that link. Only the reviewer can say that one is.
 */
offered_links?: Array<string>,
/**
 * What `verify` makes of `summary`, even if the box is ticked. A warning means that evidence is
 * missing or points the other way. An error is a rejection, unless the detail section explains it.
 */
objection?: Severity, };

export type Job = { config_key: string, kind: JobKind, gpus: number,
/**
 * The matrix row, under upstream's field names.
 */
row: Record<string, unknown>, };

export type JobKind = "throughput" | "eval";

/**
 * Tells a job from the others of its key.
 */
export type JobName = {
/**
 * Its workload and topology: `8k1k TP8`.
 */
curve: string, conc: Array<number>, eval: boolean,
/**
 * The base has no such job.
 */
new: boolean,
/**
 * The launcher or the cluster that these settings are on.
 */
on: string | null, };

export type Key = { config_key: string, status: KeyStatus, runner: string, image: string,
/**
 * The changed files, other than its master, that its jobs depend on.
 */
through: Array<string>,
/**
 * The change reaches it only through files that many keys share; its points are not listed.
 */
shared_only: boolean,
/**
 * It is `shared_only`, and its jobs could not be followed far enough to tell whether they differ.
 */
unfollowed: boolean, changes: Array<Difference>, points: Array<Point>,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

export type KeyStatus = "added" | "edited" | "removed" | "unchanged";

export type Movement = "new" | "moved" | "same";

/**
 * A changelog entry, written from what the change does.
 */
export type NewEntry = { text: string,
/**
 * If it is `append-only`, what it runs instead of the whole curve: `1 job instead of 33 jobs`.
 */
saving: string | null, };

/**
 * Something that the review could not determine.
 */
export type NotChecked = { what: string, why: string,
/**
 * The rule that could not tell, if it was one.
 */
rule?: string, };

/**
 * Start from `Options::default()` and set what is known.
 */
export type Options = Partial<{ pr_number?: number,
/**
 * `owner/name` on GitHub of the repository that the change is proposed to.
 */
repository?: string,
/**
 * The day of the review, as `YYYY-MM-DD` in UTC. Without it, deprecations are not checked.
 */
date?: string,
/**
 * Report the faults of every key and file, not only those that concern the change.
 */
all: boolean,
/**
 * A command from upstream, to set each key's settings beside in the report's `cookbooks`.
 */
upstream_command?: string, }>;

export type OwnerGroup = { pattern: string,
/**
 * `@login`, `@org/team` or an email address.
 */
owners: Array<string>, paths: Array<string>, source: Evidence, };

/**
 * Who owns the changed paths.
 */
export type Ownership = {
/**
 * A changed path has an owner other than the repository's default ones.
 */
needed: boolean,
/**
 * Whether a sign-off is needed and who can give it, in a sentence.
 */
summary: string,
/**
 * The lines of CODEOWNERS that decide some changed path.
 */
groups: Array<OwnerGroup>,
/**
 * Every owner that the file names.
 */
everyone: Array<string>, };

/**
 * A line of a file, or part of one. Lines and columns start at 1; columns count characters.
 */
export type Place = {
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

/**
 * Where a diff, which names no commit, was applied. `Subject::base` is that revision.
 */
export type Placement = { found_by: FoundBy,
/**
 * The pull request whose merge base it is, if one settled it.
 */
pull: number | null,
/**
 * The files whose changes do not fit the base, and were not checked.
 */
unfit: Array<string>, };

export type Point = {
/**
 * `8k1k`, `agentic` and so on.
 */
workload: string, topology: string, conc: number, gpus: number, status: PointStatus,
/**
 * The sweep has a throughput job for it.
 */
runs: boolean,
/**
 * The sweep has an eval for it.
 */
evaluated: boolean, };

export type PointStatus = "added" | "removed" | "kept";

/**
 * Something in a sign-off, or missing from it. An error would get it rejected; a warning may.
 */
export type Problem = { severity: Severity,
/**
 * The id of the item that it concerns.
 */
item: string | null,
/**
 * The line of the sign-off, from 1.
 */
line: number | null, message: string,
/**
 * It is only a part of the draft that the reviewer has yet to fill in.
 */
to_do: boolean, };

export type PullState = "open" | "draft" | "merged" | "closed" | "missing";

export type Report = { schema_version: 1, subject: Subject, files: Array<ChangedFile>,
/**
 * For each of `files`, what it reaches. Empty if only a diff's hunks are known.
 */
reach: Array<FileReach>,
/**
 * Worst first.
 */
findings: Array<Finding>,
/**
 * How many findings the repository's settings silence.
 */
silenced: number, jobs: Array<Job>, keys: Array<Key>, resolutions: Array<Resolution>,
/**
 * Our settings beside those that the engines' cookbooks publish.
 */
cookbooks: Array<CookbookTable>, verified: Array<string>, not_checked: Array<NotChecked>,
/**
 * The head's lines around each place of a finding: by path, then by line number.
 */
excerpts: Record<string, Record<string, string>>,
/**
 * The template's boxes, in its order.
 */
checklist: Array<Item>,
/**
 * Absent when the base branch has no template; `not_checked` then says so.
 */
signoff: Signoff | null, };

/**
 * One for each distinct key, launcher, target and variant.
 */
export type Resolution = { config_key: string, runner: string, launcher: string | null, clusters: Array<string>, target: string | null, variant: string | null, status: Status,
/**
 * Why the status is not `found`.
 */
problem: Trace | null,
/**
 * Only if it is the same for all its throughput jobs; otherwise see `effective`.
 */
golden: Golden | null, steps: Array<Trace>,
/**
 * Only eval jobs take this way.
 */
eval_only: boolean,
/**
 * How it compares with the base; absent where there is no change to compare.
 */
movement?: Movement,
/**
 * Where the same rows went at the base, if they moved.
 */
moved_from?: Array<string>,
/**
 * The effective command or recipe of every job, once for the jobs that are given the same.
 */
effective: Array<Settings>, };

/**
 * The answer of `resolve`.
 */
export type Resolved = { schema_version: 1, resolutions: Array<Resolution>, not_checked: Array<NotChecked>, };

/**
 * A revision of some repository.
 */
export type RevisionName = {
/**
 * `owner/name`; absent for the repository under review.
 */
repository?: string,
/**
 * A commit or a tag, or a label for files that are in none.
 */
name: string, };

/**
 * One kind of process. Servers are `server` (of a script), `agg`, `prefill` and `decode`; the
 * benchmark is `client`; `recipe` holds the rest of a recipe under dotted names.
 */
export type Role = { name: string,
/**
 * The words before the options, where a script starts the process.
 */
command?: string,
/**
 * Without leading dashes; nested values have dotted names.
 */
args: Array<Setting>, env: Array<Setting>, };

/**
 * A rule's page of the manual. Names and values in its texts stand in backticks.
 */
export type Rule = { id: string,
/**
 * What it reports, in a line.
 */
summary: string,
/**
 * Why that matters, and what the rule leaves alone. Blank lines part paragraphs.
 */
explanation: string,
/**
 * A few lines that it reports, with a comment that says what is wrong.
 */
example: string, };

/**
 * A model that the change serves with vLLM or SGLang.
 */
export type Served = { engine: string, model: string,
/**
 * Its page in the engine's cookbook, if that was read and has one.
 */
page: string | null, };

export type Setting = { name: string,
/**
 * A bare flag is `true`. Parts that only the runner knows stand as `$NAME` or `$(command)`.
 */
value: string,
/**
 * False if part of the value, or whether it is set at all, depends on the runner, or if the
 * role's commands differ in it. Their values then stand as `a or b`.
 */
certain: boolean,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

export type SettingChange = {
/**
 * A role of the effective settings, or `row` for a field of the search-space entry.
 */
role: string,
/**
 * An environment variable, not an argument.
 */
env: boolean, name: string, before: string | null, after: string | null,
/**
 * One of the two values depends on the runner, or is absent from settings that were not read whole.
 */
uncertain?: boolean,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };

export type Settings = {
/**
 * The jobs that these are for, in a few words.
 */
row: string,
/**
 * The matrix rows, as in `jobs[].row`, for which these settings are exact.
 */
rows: Record<string, unknown>[],
/**
 * What each of `rows` is called.
 */
jobs: Array<JobName>,
/**
 * The tokens that the server drafts in a step: 0 if it does not draft, absent if that is not known.
 */
draft_length?: number,
/**
 * The acceptance length that these jobs must simulate.
 */
golden?: Golden,
/**
 * What differs from the same jobs at the base. A new job has no changes.
 */
changes: Array<SettingChange>,
/**
 * For the throughput jobs of a new key or variant.
 */
sibling?: Sibling,
/**
 * `sglang`, `vllm`, `trtllm`, `atom`, or another engine's name, if it is evident.
 */
engine: string | null, roles: Array<Role>,
/**
 * What could not be followed, so that a setting's absence proves nothing.
 */
gaps?: Array<string>, };

/**
 * An error is certain; what is only likely is a warning.
 */
export type Severity = "error" | "warning" | "note";

/**
 * How a new job differs from the nearest job of the base.
 */
export type Sibling = {
/**
 * The key that has that job. For a new variant, it is the job's own.
 */
config_key: string,
/**
 * `before` is the sibling's value. Settings that only restate each job's concurrency are left out.
 */
differences: Array<SettingChange>, };

/**
 * Everything besides the boxes that goes into a sign-off, or decides whether it is accepted.
 */
export type Signoff = {
/**
 * The template's text, in the pieces that lie around the phrase that starts the verifier.
 */
template: Array<string>,
/**
 * Where the template stands.
 */
source: Evidence,
/**
 * The head that the sign-off is for.
 */
commit: string,
/**
 * The revision that a pasted diff was applied to. The head is then no commit.
 */
applied_to: string | null,
/**
 * What the change does to the keys that it submits, in a sentence.
 */
scope: string | null,
/**
 * What a recipe's link can be about.
 */
served: Array<Served>,
/**
 * Where the green sweep's eval scores can be downloaded.
 */
artifact: string | null, ownership: Ownership,
/**
 * What the verifier checks although no box asks for it. Their `text` is ours.
 */
checks: Array<Item>,
/**
 * The script or recipe that each key runs.
 */
targets: Array<Evidence>,
/**
 * Sign-offs already posted.
 */
existing: Array<Evidence>,
/**
 * Their authors' logins.
 */
signed_by: Array<string>,
/**
 * The id of the newest green sweep's workflow run.
 */
run?: string,
/**
 * The verifier takes `/use RUN_ID` as the reuse command too.
 */
takes_use?: boolean,
/**
 * As [`crate::Pull::linked`].
 */
linked: { [key in string]: PullState }, };

export type State = "holds" | "fails" | "not-applicable" | "reviewer";

export type Status = "found" | "missing" | "external" | "rejected" | "unknown";

/**
 * What was reviewed.
 */
export type Subject = { repository: string | null, pr_number: number | null, date: string | null,
/**
 * The names of the merge base, the head and the base branch's tip.
 */
base: string, head: string, tip: string,
/**
 * The diff had no base, so only its hunks were checked.
 */
hunks_only: boolean,
/**
 * How a diff was placed on its base.
 */
placement?: Placement,
/**
 * How the head merges into the tip, if that has moved on.
 */
merge?: TestMerge, };

/**
 * How the change merges into a base branch that has moved on.
 */
export type TestMerge = {
/**
 * The files that git could not merge, the changelog included.
 */
conflicts: Array<string>,
/**
 * The jobs, keys and resolutions are the merge's. They are the head's if a master config conflicts.
 */
gives_jobs: boolean, };

/**
 * Something that happens at a line.
 */
export type Trace = { message: string,
/**
 * Relative to the repository's root.
 */
path: string, line: number,
/**
 * Absent when the whole line is meant.
 */
column?: number,
/**
 * The first column past the span, on the same line.
 */
end_column?: number,
/**
 * The file as a whole is meant, and `line` is 1.
 */
whole_file?: boolean,
/**
 * Absent when the place is at the head.
 */
revision?: RevisionName, };
