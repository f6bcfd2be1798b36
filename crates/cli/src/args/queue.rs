//! The arguments of `queue`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::str::FromStr;
use strum::{ParseError, VariantArray};
use sweepcheck_core::queue::{Filter, Order, Standing};

#[derive(Args)]
pub struct QueueArgs {
    /// The pull requests to review [default: all that are open; without a token, they are only listed]
    #[arg(value_name = "N", value_parser = number)]
    pub numbers: Vec<u32>,
    /// Review the `refs/pull/N/head` of --repo against this revision, instead of asking GitHub
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The column to sort by; the newest, worst, largest or furthest on comes first
    #[arg(long, value_name = "COLUMN", default_value_t, value_parser = one_of::<Order>())]
    pub sort: Order,
    /// Sort the other way
    #[arg(long)]
    pub reverse: bool,
    #[command(flatten)]
    pub filter: FilterArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Show only")]
pub struct FilterArgs {
    /// Those that wait for this owner's sign-off; add teams as `LOGIN,ORG/TEAM`
    #[arg(long, value_name = "LOGIN")]
    needs: Option<String>,
    /// Those with one of these verdicts
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Standing>())]
    verdict: Vec<Standing>,
    /// Those with these words in the number, title, author, labels, keys, owners or worst rule
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Those in which a file other than the changelog conflicts
    #[arg(long)]
    conflicting: bool,
    /// Those that share a key with another
    #[arg(long)]
    overlapping: bool,
}

impl From<&FilterArgs> for Filter {
    fn from(args: &FilterArgs) -> Self {
        let mut filter = Self::default();
        filter.needs.clone_from(&args.needs);
        filter.standings.clone_from(&args.verdict);
        filter.words = args.search.clone().unwrap_or_default();
        filter.conflicting = args.conflicting;
        filter.overlapping = args.overlapping;
        filter
    }
}

fn number(text: &str) -> Result<u32, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    digits
        .parse()
        .map_err(|_| "it is not a pull request's number; `--search` looks for words")
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + FromStr<Err = ParseError> + Send + Sync,
{
    let names = T::VARIANTS
        .iter()
        .map(|variant| -> &str { (*variant).into() });
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}
