//! The endpoints under `/repos/owner/name/`, with GitHub's limits.

use std::io::Cursor;

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::http::{Reply, Request};
use crate::scene::{Comment, Pull, Scene, State};
use crate::site::Site;

const MAIN: &str = "main";
const COMPARED_FILES: usize = 300;
const COMPARED_COMMITS: usize = 250;
/// How many of `refs/pull/*` are listed when the scene names no pull request.
const LISTED: usize = 60;
/// A comment's id is its pull request's number times this, plus its position.
const COMMENT_IDS: usize = 1000;

pub(crate) struct Api<'a> {
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub request: &'a Request,
    pub repository: String,
}

impl Api<'_> {
    pub fn route(&self, path: &str) -> Option<Reply> {
        let parts: Vec<&str> = path.split('/').collect();
        let git = &self.site.git;
        match (self.request.method.as_str(), &parts[..]) {
            ("GET", [""]) => Some(Reply::json(&json!({ "full_name": self.repository }))),
            ("GET", ["pulls"]) => Some(self.list()),
            ("GET", ["pulls", number]) => Some(Reply::json(&self.pull(number.parse().ok()?)?)),
            ("GET", ["pulls", _, "comments"]) => Some(Reply::json(&json!([]))),
            ("GET", ["pulls", number, "reviews"]) => {
                Some(self.comments(number.parse().ok()?, true))
            }
            ("GET", ["issues", number, "comments"]) => {
                Some(self.comments(number.parse().ok()?, false))
            }
            ("GET", ["compare", range @ ..]) => self.compare(&range.join("/")),
            ("GET", ["commits"]) => self.history(),
            ("GET", ["commits", commit, "check-runs"]) => Some(self.check_runs(commit)),
            ("GET", ["commits", revision @ ..]) => {
                Some(Reply::new(200, self.commit(&revision.join("/"))?))
            }
            ("GET", ["actions", "runs", run, "artifacts"]) => {
                Some(self.artifacts(run.parse().ok()?))
            }
            ("GET", ["actions", "artifacts", id, "zip"]) => self.artifact(id.parse().ok()?),
            ("GET", ["git", "trees", id]) => self.tree(id),
            ("GET", ["git", "blobs", id]) => Some(Reply::new(200, git.blob(id)?)),
            ("GET", ["contents", file @ ..]) => Some(Reply::new(
                200,
                git.blob(&format!(
                    "{}:{}",
                    self.request.query("ref")?,
                    file.join("/")
                ))?,
            )),
            ("POST", ["issues", number, "comments"]) => self.write(number.parse().ok()?, None),
            ("PATCH", ["issues", "comments", id]) => {
                let id: usize = id.parse().ok()?;
                self.write((id / COMMENT_IDS).try_into().ok()?, Some(id % COMMENT_IDS))
            }
            _ => None,
        }
    }

    pub fn linked(&self, number: u32) -> Option<Reply> {
        let state = *self
            .scene
            .linked
            .get(&format!("{}#{number}", self.repository))?;
        let pull = Pull {
            head: Some("HEAD".to_owned()),
            state,
            ..Pull::default()
        };
        Some(Reply::json(&self.describe(number, &pull)?))
    }

    fn commit(&self, revision: &str) -> Option<String> {
        let main = self.scene.main.as_deref().unwrap_or("HEAD");
        self.site.git.commit(if [MAIN, "HEAD"].contains(&revision) {
            main
        } else {
            revision
        })
    }

    fn page_url(&self, number: u32) -> String {
        format!("{}/{}/pull/{number}", self.site.url, self.repository)
    }

    /// One page of the items, with a `Link` to the next.
    fn page<T>(&self, items: &[T], body: impl FnOnce(&[T]) -> Value) -> Reply {
        let number = |name, default| {
            self.request
                .query(name)
                .and_then(|text| text.parse().ok())
                .unwrap_or(default)
        };
        let size = number("per_page", 30)
            .min(self.scene.page_size.unwrap_or(100))
            .max(1);
        let page: usize = number("page", 1);
        let reply = Reply::json(&body(
            items
                .chunks(size)
                .nth(page.saturating_sub(1))
                .unwrap_or_default(),
        ));
        if page.saturating_mul(size) >= items.len() {
            return reply;
        }
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(
            self.request
                .parameters()
                .filter(|(name, _)| name != "page" && name != "per_page"),
        );
        query
            .append_pair("per_page", &size.to_string())
            .append_pair("page", &(page + 1).to_string());
        let next = format!(
            "{}{}?{}",
            self.site.url,
            self.request.path(),
            query.finish()
        );
        reply.with("link", format!("<{next}>; rel=\"next\""))
    }

    /// The commits that `sha` reaches, newest first; with a `path`, only those that touch it.
    fn history(&self) -> Option<Reply> {
        let start = self.commit(self.request.query("sha").as_deref().unwrap_or(MAIN))?;
        let commits = self
            .site
            .git
            .history(&start, self.request.query("path").as_deref())?;
        Some(self.page(&commits, |page| json!(page)))
    }

    fn list(&self) -> Reply {
        let open = self
            .scene
            .pulls
            .iter()
            .filter(|(_, pull)| matches!(pull.state, State::Open | State::Draft));
        let mut numbers: Vec<u32> = open.map(|(number, _)| *number).rev().collect();
        if self.scene.pulls.is_empty() {
            numbers = self.site.git.pull_numbers();
            numbers.sort_by(|a, b| b.cmp(a));
            numbers.truncate(LISTED);
        }
        self.page(&numbers, |numbers| {
            numbers
                .iter()
                .filter_map(|number| self.pull(*number))
                .collect()
        })
    }

    fn pull(&self, number: u32) -> Option<Value> {
        self.describe(
            number,
            &self.scene.pulls.get(&number).cloned().unwrap_or_default(),
        )
    }

    fn describe(&self, number: u32, pull: &Pull) -> Option<Value> {
        let head = pull
            .head
            .clone()
            .unwrap_or_else(|| format!("refs/pull/{number}/head"));
        let facts = self
            .site
            .git
            .text(&["log", "-1", "--format=%H%n%cI%n%s"], &[&head, "--"])?;
        let [sha, time, subject] = facts.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            return None;
        };
        let base = pull.base.as_deref().unwrap_or(MAIN);
        let repo = |name: &str| json!({ "full_name": name, "default_branch": MAIN });
        Some(json!({
            "number": number,
            "title": pull.title.as_deref().unwrap_or(subject),
            "body": pull.body,
            "html_url": self.page_url(number),
            "state": if matches!(pull.state, State::Open | State::Draft) { "open" } else { "closed" },
            "draft": pull.state == State::Draft,
            "merged_at": (pull.state == State::Merged).then_some(time),
            "updated_at": time,
            "user": { "login": pull.author.as_deref().unwrap_or("author-a") },
            "labels": pull.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
            "base": { "ref": base, "sha": self.commit(base)?, "repo": repo(&self.repository) },
            "head": {
                "ref": format!("change-{number}"),
                "sha": sha,
                "repo": repo(if pull.fork { "author-a/fork" } else { &self.repository }),
            },
        }))
    }

    fn compare(&self, range: &str) -> Option<Reply> {
        let (base, head) = range.split_once("...")?;
        let git = &self.site.git;
        let base = self.commit(base)?;
        let head = self.commit(head)?;
        let Some(merge_base) = git.text(&["merge-base"], &[&base, &head]) else {
            let message = format!("No common ancestor between {base} and {head}.");
            return Some(Reply::refusal(404, &message));
        };
        let tree = git.text(
            &["rev-parse", "--verify"],
            &[&format!("{merge_base}^{{tree}}")],
        )?;
        let commits = git.text(&["rev-list", "--reverse"], &[&format!("{base}..{head}")])?;
        let mut files = git.changes(&merge_base, &head, !self.scene.omit_patches)?;
        files.truncate(COMPARED_FILES);
        Some(Reply::json(&json!({
            "base_commit": { "sha": base },
            "merge_base_commit": { "sha": merge_base, "commit": { "tree": { "sha": tree } } },
            "total_commits": commits.lines().count(),
            "commits": commits.lines().take(COMPARED_COMMITS).map(|sha| json!({ "sha": sha })).collect::<Value>(),
            "files": files,
        })))
    }

    fn tree(&self, id: &str) -> Option<Reply> {
        let recursive = self.request.query("recursive").is_some();
        let mut nodes = self.site.git.tree(id, recursive)?;
        let limit = self
            .scene
            .tree_limit
            .filter(|limit| recursive && nodes.len() > *limit);
        nodes.truncate(limit.unwrap_or(usize::MAX));
        Some(Reply::json(
            &json!({ "sha": id, "tree": nodes, "truncated": limit.is_some() }),
        ))
    }

    fn check_runs(&self, commit: &str) -> Reply {
        let here = self
            .scene
            .check_runs
            .iter()
            .filter(|(revision, _)| self.commit(revision).as_deref() == Some(commit));
        let runs: Vec<Value> = (1..)
            .zip(here.flat_map(|(_, runs)| runs))
            .map(|(id, job)| {
                let url = format!("{}/{}/actions/runs/{}/job/{id}", self.site.url, self.repository, job.run);
                json!({ "id": id, "name": job.name, "conclusion": job.conclusion, "details_url": url })
            })
            .collect();
        self.page(
            &runs,
            |page| json!({ "total_count": runs.len(), "check_runs": page }),
        )
    }

    fn artifacts(&self, run: u64) -> Reply {
        let listed = self
            .scene
            .scores
            .get(&run)
            .map(|_| json!({ "id": run, "name": "eval_results_all" }));
        Reply::json(&json!({ "artifacts": listed.as_slice() }))
    }

    fn artifact(&self, id: u64) -> Option<Reply> {
        if self.request.token().is_none() {
            return Some(Reply::refusal(401, "Requires authentication"));
        }
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("agg_eval_all.json", SimpleFileOptions::default())
            .ok()?;
        serde_json::to_writer(&mut zip, self.scene.scores.get(&id)?).ok()?;
        Some(Reply::new(200, zip.finish().ok()?.into_inner()))
    }

    fn comment(&self, number: u32, position: usize, comment: &Comment) -> Value {
        let id = number as usize * COMMENT_IDS + position;
        json!({
            "id": id,
            "user": { "login": comment.author, "type": if comment.author.ends_with("[bot]") { "Bot" } else { "User" } },
            "author_association": comment.association.as_deref().unwrap_or("NONE"),
            "body": comment.body,
            "state": comment.pending.then_some("PENDING"),
            "html_url": format!("{}#issuecomment-{id}", self.page_url(number)),
        })
    }

    fn comments(&self, number: u32, reviews: bool) -> Reply {
        let all = self
            .scene
            .pulls
            .get(&number)
            .into_iter()
            .flat_map(|pull| &pull.comments)
            .enumerate();
        let wanted = all.filter(|(_, comment)| comment.review == reviews);
        let comments: Vec<Value> = wanted
            .map(|(position, comment)| self.comment(number, position, comment))
            .collect();
        self.page(&comments, |page| json!(page))
    }

    /// Adds a comment, or edits the one at that position.
    fn write(&self, number: u32, position: Option<usize>) -> Option<Reply> {
        if self.scene.read_only || self.request.token().is_none() {
            return Some(Reply::refusal(
                403,
                "Resource not accessible by integration",
            ));
        }
        let body = serde_json::from_slice::<Value>(&self.request.body).ok()?["body"]
            .as_str()?
            .to_owned();
        if body.chars().count() > 65_536 {
            return Some(Reply::refusal(422, "Body is too long"));
        }
        let mut state = self.site.state();
        let comments = &mut state.scene.pulls.entry(number).or_default().comments;
        let position = position.unwrap_or_else(|| {
            comments.push(Comment {
                author: self.scene.login().to_owned(),
                ..Comment::default()
            });
            comments.len() - 1
        });
        comments.get_mut(position)?.body = body;
        Some(Reply::json(&self.comment(
            number,
            position,
            &comments[position],
        )))
    }
}
