//! The command line.

mod queue;
mod signoff;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
pub use queue::QueueArgs;
pub use signoff::{SignoffArgs, VerifyArgs};

/// Reviews an InferenceX pull request without running any of it.
///
/// Exit status: 0 no error found, 1 errors found, 2 could not review.
#[derive(Parser)]
#[command(name = "sweepcheck", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// A checkout, a bare git directory or a plain folder
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// The form of the output
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// When to colour the output; `auto` honours NO_COLOR
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t = Color::Auto)]
    pub color: Color,
    /// The PR's number, when it cannot be known otherwise
    #[arg(long, global = true, value_name = "N")]
    pub pr_number: Option<u32>,
    /// The day of the review [default: today, UTC]
    #[arg(long, global = true, value_name = "YYYY-MM-DD")]
    pub date: Option<Date>,
    #[command(flatten)]
    pub outside: crate::outside::OutsideArgs,
}

impl Cli {
    /// The day of the review.
    pub fn day(&self) -> String {
        let today = || Timestamp::now().to_zoned(TimeZone::UTC).date();
        self.date.unwrap_or_else(today).to_string()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Review a change: what is wrong, and what will run
    Check(CheckArgs),
    /// Append the changelog entry that a change needs
    Entry(ChangeArgs),
    /// Show the script or recipe that each config key runs
    Resolve {
        /// Config keys or patterns with `*` [default: every key]
        #[arg(value_name = "KEY")]
        keys: Vec<String>,
        /// The revision to read [default: the work tree]
        #[arg(long)]
        rev: Option<String>,
    },
    /// Draft the CODEOWNER's sign-off, ready to paste
    Signoff(SignoffArgs),
    /// Say what would get a sign-off rejected
    Verify(VerifyArgs),
    /// List the open pull requests on GitHub
    List {
        /// Words to look for in the number, title, author, branch and labels
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Review the open pull requests as one table: which need whom, and which share keys
    Queue(QueueArgs),
    /// List the rules, or explain one
    Rules {
        /// The rule to explain
        id: Option<String>,
    },
    /// Merge the changelog entry by entry; git runs this, as `sweepcheck merge-driver %O %A %B %P`
    MergeDriver(MergeDriverArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Names a change. With none of these, it is the change of a GitHub Actions job, or else the work
/// tree against its merge base with the default branch.
#[derive(Args)]
#[command(next_help_heading = "The change")]
pub struct ChangeArgs {
    /// A pull request on GitHub: its number or URL
    #[arg(value_name = "PR", conflicts_with_all = ["diff", "base", "head"])]
    pub pr: Option<String>,
    /// A unified diff over --base, or else over the work tree; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "head")]
    pub diff: Option<PathBuf>,
    /// The base branch's tip; the change is counted from the merge base [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The revision to review [default: the work tree]
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Review the index, as the next commit would hold it, instead of the work tree
    #[arg(long, conflicts_with_all = ["pr", "diff", "head"])]
    pub staged: bool,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Report the faults of every key and file, not only those that concern the change
    #[arg(long)]
    pub all: bool,
    /// Resolve the changelog's conflict and apply the safe fixes to the work tree, then report what remains
    #[arg(long, conflicts_with_all = ["diff", "pr", "staged"])]
    pub fix: bool,
    /// Print every fix as one patch for `git apply`, instead of the review
    #[arg(long, conflicts_with = "fix")]
    pub patch: bool,
    /// Also put the review in one comment on the pull request, edited in place; needs a token
    #[arg(long, conflicts_with_all = ["fix", "patch"])]
    pub comment: bool,
    /// Also set each key's settings beside those of the command in this file; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub upstream_command: Option<PathBuf>,
    /// The mildest severity that gives exit status 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = FailOn::Error)]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(Args)]
pub struct MergeDriverArgs {
    /// The file with the common ancestor's version
    pub ancestor: PathBuf,
    /// The file with the current version, which the result replaces
    pub ours: PathBuf,
    /// The file with the other version
    pub theirs: PathBuf,
    /// The changelog's path in the repository
    pub path: String,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Concise,
    Json,
    Markdown,
    Github,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl From<Color> for anstream::ColorChoice {
    fn from(color: Color) -> Self {
        match color {
            Color::Auto => Self::Auto,
            Color::Always => Self::Always,
            Color::Never => Self::Never,
        }
    }
}
