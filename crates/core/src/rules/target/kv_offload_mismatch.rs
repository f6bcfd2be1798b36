use sweepcheck_shell::path::base_name;

use super::stops;
use crate::resolve::launcher::ExitReason;
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::Engine;
use crate::upstream::recipes::PACKAGES;
use crate::{Place, Role, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::KvOffloadMismatch.into_str(),
        summary: "The row's offload mode or backend is one that its target ignores or contradicts",
        explanation: "`kv-offloading` and `kv-offload-backend` label an agentic result, and only the \
            server's arguments turn offload on. The rule reports a row that declares offload when no server \
            has any, a server that offloads under `kv-offloading: none`, another backend than the declared \
            one, and a script that exits for the row's backend. Mooncake or LMCache without a `version` is a \
            note.\n\n\
            One role with offload is enough. Scripts are followed into the shared library, and a backend \
            that is new to sweepcheck is listed as not checked.",
        example: "kv-offloading: none  # the recipe has enable-hierarchical-cache: true",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// The backends that we can recognise in a server's arguments.
const KNOWN: [&str; 7] = [
    "kvstore",
    "hicache",
    "native",
    "vllm-native",
    "vllm-simple",
    "lmcache",
    "mooncake",
];
/// Text in a connector's configuration, and the backends that masters call it.
const CONNECTORS: [(&str, &[&str]); 4] = [
    ("simplecpuoffload", &["vllm-simple", "native"]),
    (
        "offloadingconnector",
        &["native", "vllm-native", "vllm-simple"],
    ),
    ("lmcache", &["lmcache"]),
    ("mooncakestore", &["mooncake"]),
];

fn check(cx: &Context, out: &mut Output) {
    for run in cx
        .followed_jobs()
        .iter()
        .filter(|run| run.row.is_agentic() && run.row.field("kv-offloading").is_some())
    {
        let key = &run.row.config.key;
        let target = run.route.target.as_deref().unwrap_or_default();
        if let Some(finding) = unversioned(run) {
            out.report(finding.key(key));
        }
        if let Some(finding) = refused(cx, run, target).or_else(|| contradicted(run, target)) {
            out.report(finding.key(key).cause(&**key));
        } else if let Some(backend) = run
            .row
            .arm
            .kv_backend()
            .filter(|backend| !KNOWN.contains(backend))
        {
            out.skip_key(
                key,
                format!("whether `{key}` offloads through `{backend}`"),
                "that backend is new to sweepcheck",
            );
        }
    }
}

/// Whether a script's exit is this rule's to report.
pub(super) fn is_about_offload(reason: &ExitReason) -> bool {
    reason.own_words().to_lowercase().contains("offload")
}

fn refused(cx: &Context, run: &FollowedJob, target: &str) -> Option<Finding> {
    let (exit, reason) = stops::script_exit(cx, run)?;
    if !is_about_offload(&reason) {
        return None;
    }
    let declared = run
        .row
        .arm
        .kv_backend()
        .unwrap_or(run.row.arm.kv_offloading());
    let message = format!(
        "`{}` exits when the row's offload is `{declared}`, so the job fails",
        base_name(target)
    );
    Some(
        Finding::error(
            Effect::Job,
            format!("{target} refuses {declared}"),
            run.row.field_place("kv-offloading"),
            message,
        )
        .help("declare the backend that the script sets up, or teach it this one")
        .related(exit, reason.to_string())
        .related(Place::file(target), "this is what runs"),
    )
}

fn contradicted(run: &FollowedJob, target: &str) -> Option<Finding> {
    let row = &run.row;
    let name = base_name(target);
    let found: Vec<(&Setting, &[&str])> = run.effective.servers().flat_map(offloads).collect();
    let certain = found
        .iter()
        .find(|(setting, _)| setting.certain)
        .map(|(setting, _)| *setting);
    let finding = |subject: &str, message: String| {
        Finding::warning(
            Effect::Result,
            format!("{target} {subject}"),
            row.field_place("kv-offloading"),
            message,
        )
    };
    if row.arm.kv_offloading() == "none" {
        let setting = certain?;
        let message = format!(
            "the row has `kv-offloading: none`, and `{name}` offloads to host memory, so the result is \
             published as GPU-resident"
        );
        let finding = finding("none", message)
            .help("declare `kv-offloading: dram` and its backend, or turn offload off");
        return Some(finding.related(
            setting.place.clone(),
            format!("`{}` turns it on", setting.name),
        ));
    }
    let backend = row
        .arm
        .kv_backend()
        .filter(|backend| KNOWN.contains(backend))?;
    if found
        .iter()
        .any(|(_, backends)| backends.contains(&backend))
        || !run.effective.shows_servers()
    {
        return None;
    }
    // TokenSpeed's store is on unless it is turned off.
    if backend == "kvstore"
        && run.effective.known_engine() == Some(Engine::Tokenspeed)
        && !run.effective.servers().all(disables_kvstore)
    {
        return None;
    }
    // Another tier, such as a store behind the host cache, may be set up in a way that we do not know.
    let names_it = |setting: &Setting| setting.name.to_lowercase().contains(backend);
    if run
        .effective
        .servers()
        .flat_map(|role| role.args.iter().chain(&role.env))
        .any(names_it)
        && certain.is_some()
    {
        return None;
    }
    let (has, place) = match certain {
        Some(setting) => (
            format!(
                "offloads through {}",
                words::quoted(found.first()?.1.first())
            ),
            setting.place.clone(),
        ),
        None if found.is_empty() && !hints_at_offload(run) => {
            ("turns no offload on".to_owned(), Place::file(target))
        }
        None => return None,
    };
    let message = format!(
        "the row declares offload through `{backend}`, and `{name}` {has}, so the result carries the wrong \
         label"
    );
    Some(
        finding(backend, message)
            .help(format!("set `{backend}` up there, or correct the row"))
            .related(place, format!("it {has}")),
    )
}

/// Whether a server has a setting that might turn offload on in a way that we do not know.
fn hints_at_offload(run: &FollowedJob) -> bool {
    let mut settings = run
        .effective
        .servers()
        .flat_map(|role| role.args.iter().chain(&role.env));
    settings.any(|setting| {
        let name = setting.name.to_lowercase().replace('_', "-");
        let unread = name.starts_with("kv-transfer-config") && !setting.certain;
        let of_cache = name.contains("lmcache")
            || (name.contains("offload") && (name.contains("kv") || name.contains("cache")));
        unread || (of_cache && !name.starts_with("kv-offload-backend") && name != "kv-offloading")
    })
}

fn disables_kvstore(server: &Role) -> bool {
    server
        .arg(&["disable-kvstore"])
        .is_some_and(|arg| !arg.is_off())
}

/// The schema leaves `version` optional, and the masters' guide asks for it where there is one.
fn unversioned(run: &FollowedJob) -> Option<Finding> {
    let block = run
        .row
        .field("kv-offload-backend")
        .filter(|block| block.is_map() && block.get("version").is_none())?;
    let backend = run
        .row
        .arm
        .kv_backend()
        .filter(|backend| PACKAGES.iter().any(|(name, _)| name == backend))?;
    let message = format!(
        "`{backend}` has releases of its own, and the row does not say which one its results are from"
    );
    let subject = format!("{} {backend} version", run.row.config.key);
    let finding = Finding::note(
        Effect::Hygiene,
        subject,
        run.row.config.place_of(block),
        message,
    );
    Some(finding.help("add its `version`").cause("version"))
}

/// The arguments that turn offload on, each with the backend names that describe it.
fn offloads(server: &Role) -> Vec<(&Setting, &'static [&'static str])> {
    let mut found: Vec<(&Setting, &[&str])> = Vec::new();
    for arg in server
        .args
        .iter()
        .filter(|arg| !["0", "false", ""].contains(&arg.value.as_str()))
    {
        let name = arg.name.replace('_', "-");
        let value = arg.value.to_lowercase();
        match name.as_str() {
            "enable-hierarchical-cache" => found.push((arg, &["hicache", "native"])),
            "hicache-storage-backend" if value == "mooncake" => found.push((arg, &["mooncake"])),
            "kvstore-size" | "kvstore-ratio" if !disables_kvstore(server) => {
                found.push((arg, &["kvstore"]))
            }
            "enable-lmcache" => found.push((arg, &["lmcache"])),
            "kv-offloading-backend" if value == "lmcache" => found.push((arg, &["lmcache"])),
            "kv-cache-config.host-cache-size" => found.push((arg, &["native"])),
            "kv-offloading-size" => found.push((arg, &["native", "vllm-native", "vllm-simple"])),
            _ if name.starts_with("kv-transfer-config") || name.contains("kv-connector") => {
                found.extend(
                    CONNECTORS
                        .iter()
                        .filter(|(text, _)| value.contains(text))
                        .map(|(_, backends)| (arg, *backends)),
                );
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use crate::Effect;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;
    const HICACHE: &str = "kv-offloading: dram, kv-offload-backend: { name: hicache }";

    #[test]
    fn a_script_must_act_on_the_declared_offload() {
        let report = launchers::edited(
            launchers::AGENTIC_KEY,
            launchers::MASTER,
            "kv-offloading: none",
            HICACHE,
        );
        assert!(report.only(ID).message.contains("turns no offload on"));
    }

    #[test]
    fn a_library_function_may_accept_or_refuse_the_backend() {
        let function = "require_backend() {\n  [[ $KV_OFFLOAD_BACKEND == \"$1\" ]] || { echo \"expected \
            offload by $1\"; exit 1; }\n}\n";
        let base = Repo::launchers().append("benchmarks/benchmark_lib.sh", function);
        let requiring = |backend: &str| {
            let start = format!(
                "require_backend {backend}\npython3 -m sglang.launch_server --enable-hierarchical-cache"
            );
            let head = base.edit(launchers::MASTER, "kv-offloading: none", HICACHE);
            review(
                &base,
                &head.edit(
                    launchers::AGENTIC,
                    "python3 -m sglang.launch_server",
                    &start,
                ),
            )
        };
        requiring("hicache").assert_quiet(ID);
        assert_eq!(requiring("mooncake").only(ID).effect, Effect::Job);
    }

    #[test]
    fn a_recipe_that_offloads_needs_the_label() {
        let report = today::edited(
            today::AGG_KEY,
            today::AGG,
            "max-num-seqs: 32",
            "kv-offloading-size: 64",
        );
        assert!(
            report
                .only(ID)
                .message
                .contains("published as GPU-resident")
        );
    }

    #[test]
    fn another_backend_is_reported_and_a_new_one_is_listed() {
        let declaring =
            |backend| today::edited(today::B200_KEY, today::MASTER, "vllm-simple", backend);
        assert!(
            declaring("lmcache, version: 0.5.3")
                .only(ID)
                .message
                .contains("offloads through `vllm-simple`")
        );
        let report = declaring("glacier");
        report.assert_quiet(ID);
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.what.contains("`glacier`"))
        );
    }

    #[test]
    fn a_backend_with_releases_of_its_own_states_one() {
        let base = Repo::recipes().edit(
            today::AGG,
            "max-num-seqs: 32",
            "kv-offloading-backend: lmcache",
        );
        let declaring = |backend: &str| {
            let offload = format!(
                "kv-offloading: dram\n        kv-offload-backend: {backend}\n        conc-list: [4, 16]"
            );
            review(
                &base,
                &base.edit(
                    today::MASTER,
                    "kv-offloading: none\n        conc-list: [4, 16]",
                    &offload,
                ),
            )
        };
        assert_eq!(
            declaring("{ name: lmcache }").only(ID).help.as_deref(),
            Some("add its `version`")
        );
        declaring("{ name: lmcache, version: 0.5.3 }").assert_quiet(ID);
    }

    #[test]
    fn a_kvstore_offloads_unless_it_is_disabled() {
        let with = |args| today::edited(today::AGG_KEY, today::AGG, "max-num-seqs: 32", args);
        assert!(
            with("kvstore-size: 128")
                .only(ID)
                .message
                .contains("published as GPU-resident")
        );
        with("kvstore-size: 128\n      disable-kvstore: true").assert_quiet(ID);
    }
}
